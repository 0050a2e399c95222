"""The 41 actions of block stacking."""

import re
from itertools import permutations
from typing import NamedTuple

from graspd.errors import InvalidInput

COLORS = ("red", "green", "blue", "yellow")
_FORMS = '"grab X", "place X on Y", "place X on Y Z" (where Y is on Z) and "move to home"'
_WORDS = re.compile("|".join([*COLORS, "grab", "place", "on", "move", "to", "home", "[a-z0-9]"]))


class Action(NamedTuple):
    block: str | None
    """None for the move home."""
    onto: tuple[str, ...] = ()
    """The stack that it goes on, from the top down. Empty for a grab."""

    @property
    def name(self) -> str:
        """As the CoSTAR Block Stacking Dataset spells it."""
        if self.block is None:
            return "move_to_home"
        return f"place_{self.block}_on_{''.join(self.onto)}" if self.onto else f"grab_{self.block}"


HOME = Action(None)
ACTIONS = [*(Action(block, tuple(onto)) for count in (1, 2, 3) for block, *onto in permutations(COLORS, count)), HOME]
_SPELLED = {tuple(_WORDS.findall(action.name)): action for action in ACTIONS}


def parse_action(text: str) -> Action:
    """Case, spaces, underscores and brackets make no difference."""
    words = tuple(_WORDS.findall(str(text)[:200].lower().replace("grasp", "grab")))
    if (action := _SPELLED.get(("move", "to", "home") if words == ("move", "home") else words)) is None:
        raise InvalidInput(
            f"action: no action {text!r:.80}; the forms are {_FORMS}, for different blocks among {', '.join(COLORS)}"
        )
    return action


def stacking(colors: tuple[str, ...]) -> list[Action]:
    """The actions that build a stack, given from the bottom up."""
    if not 2 <= len(colors) <= 3 or len(set(colors) & set(COLORS)) < len(colors):
        raise InvalidInput(f"colors: expected two or three different ones among {', '.join(COLORS)}")
    pairs = [(Action(block), Action(block, colors[:level][::-1])) for level, block in enumerate(colors) if level]
    return [*(action for pair in pairs for action in pair), HOME]
