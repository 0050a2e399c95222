"""Every error that graspd raises on purpose. The type says whether to retry."""


class GraspdError(Exception):
    """The base of them all."""

    retryable = False


class InvalidInput(GraspdError, ValueError):
    """The input is wrong, and the message names the field. Sending it again cannot help."""


class Unauthenticated(GraspdError):
    """The server wants a token, and this is not one of its own."""


class ServerError(GraspdError):
    """The server failed on a valid request. Its log has the cause."""


class Unavailable(GraspdError):
    """The server, or a stage behind it, cannot be reached."""

    retryable = True


class Overloaded(GraspdError):
    """The server's queue is full. Skip this frame and send a newer one."""

    retryable = True


class DeadlineExceeded(GraspdError):
    """No answer came within the timeout."""

    retryable = True


class CameraError(GraspdError):
    """The camera gave no new frame in time, or is not connected. Reading it again reconnects."""

    retryable = True


class EndOfFrames(GraspdError):
    """A folder or a recording has no more frames."""
