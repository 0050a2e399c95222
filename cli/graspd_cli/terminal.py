"""Names come from files, models and servers. None may put an escape code on the terminal."""

import sys
from typing import Any, TextIO

from rich.file_proxy import FileProxy

from graspd.errors import printable


@FileProxy.register  # Otherwise a progress bar would put a proxy of its own in front, and draw through this one.
class _Escaping:
    def __init__(self, stream: TextIO) -> None:
        self.rich_proxied_file = stream
        """rich writes straight to this, so that it can draw. Text for it goes through `plain`."""

    def write(self, text: str) -> int:
        self.rich_proxied_file.write(printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)


def escape_output() -> None:
    """Whatever is printed from now on shows its control characters, and does not obey them."""
    sys.stdout = sys.stdout and _Escaping(sys.stdout)
    sys.stderr = sys.stderr and _Escaping(sys.stderr)
