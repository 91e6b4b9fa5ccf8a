"""The format number of what we store. Data with no number is of format 1."""

CURRENT = 3


def refusal(number: object) -> str | None:
    """Why data that is marked with `number` cannot be opened, or None if it can."""
    if not str(number).isdecimal() or len(str(number)) > 9:
        return f"`format` must be a whole number, and '{number}' is not."
    if int(str(number)) > CURRENT:
        return (
            f"it is of format {number}, which a later vibe-racer wrote. This one reads formats up to "
            f"{CURRENT}, and has left it as it is. Upgrade vibe-racer."
        )
    return None
