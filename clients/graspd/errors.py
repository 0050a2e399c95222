"""Every error that graspd raises on purpose. The type says whether to retry."""

import re

# Control characters but for tabs and newlines, marks that reorder text, and a file name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With what a terminal would obey written out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


class GraspdError(Exception):
    """The base of them all."""

    retryable = False

    def __str__(self) -> str:
        return printable(super().__str__())  # It may quote a file's name, a manifest or a server.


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
