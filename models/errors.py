"""The one error that is the user's to fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """An option holds something unusable. The text names the option, the cause and the remedy."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field


@contextmanager
def blaming(field: str, subject: str = "") -> Iterator[None]:
    """Parsers raise ValueError without knowing which option they are reading. This says which."""
    try:
        yield
    except ValueError as error:
        raise InputError(field, f"{subject} {error}".strip()) from error
