"""One line of `graspd check`."""

from typing import NamedTuple


class Finding(NamedTuple):
    topic: str
    text: str
    wrong: bool = False
    checked: bool = True

    @property
    def verdict(self) -> str:
        return "WRONG" if self.wrong else "ok" if self.checked else ""

    @classmethod
    def unchecked(cls, topic: str, reason: str) -> Finding:
        return cls(topic, f"not checked: {reason}", checked=False)
