"""Reading Python that is not ours, without running it."""

import ast
import warnings


def parse(source: str | bytes) -> ast.Module | None:
    """None if it is no Python. A `RecursionError` is the caller's, since the guard must then refuse."""
    try:
        # The parser would print its remarks, such as on an escape like "\d", in the user's terminal.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError, ValueError, MemoryError:
        return None
