class RingsideError(Exception):
    """A reason not to go on, worded for whoever runs the tests."""


class RestError(RingsideError):
    """`status` is 0 if no answer came."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status
