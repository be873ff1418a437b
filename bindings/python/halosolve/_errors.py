"""What halosolve raises. With a communicator, every rank raises the same."""

from typing import Any

from ._report import Report


class Error(Exception):
    """Any failure. By itself: out of memory, or a failed CUDA call."""


class InputError(Error, ValueError):
    """A wrong size, type, index or option. The matrix and the solver still work."""


class NotConvergedError(Error):
    """The solve ran and failed. `x` is the first guess or the best iterate."""

    def __init__(self, message: str, report: Report, x: Any) -> None:
        super().__init__(message, report, x)
        self.report = report
        self.x = x

    def __str__(self) -> str:
        return str(self.args[0])
