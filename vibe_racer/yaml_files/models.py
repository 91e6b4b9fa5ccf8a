"""What the models of YAML files are built from."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """A file that people write: an unknown key is a mistake, and a key left empty is not set."""

    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)


class Invalid(ValueError):
    """Raised by a validator that knows where in the file the fault is."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location
