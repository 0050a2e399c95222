"""Text for progress bars."""

from rich.markup import escape

from graspd.errors import printable


def plain(text: str) -> str:
    """For rich, which would obey both escape codes and markup such as `[link=…]` in a name."""
    return escape(printable(text))
