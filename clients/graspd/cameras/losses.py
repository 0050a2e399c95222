"""Saying what a source's frames lack."""

import logging


class Losses:
    """Logs each kind of loss once, however many frames it touches."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def tell(self, kind: str, text: str) -> None:
        if kind not in self._told:
            self._told.add(kind)
            logging.getLogger("graspd").warning(text)
