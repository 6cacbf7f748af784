"""The errors that are the user's to fix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """An option holds something unusable. The text names the option, the cause and the remedy."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field, self.problem = field, problem

    def __reduce__(self) -> tuple[object, ...]:
        return InputError, (self.field, self.problem)


@contextmanager
def blaming(field: str, subject: str = "") -> Iterator[None]:
    """Parsers raise ValueError without knowing which option they are reading. This says which."""
    try:
        yield
    except ValueError as error:
        raise InputError(field, f"{subject} {error}".strip()) from error


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an exception for it. Its libraries and Apple's MPS say so in words."""
    return isinstance(error, RuntimeError) and bool(re.search("out of memory|_ALLOC_FAILED", str(error)))
