"""Whether a network reads what this release gives it. The network itself is asked: a manifest does not say."""

from collections.abc import Mapping

from graspd.errors import InvalidInput

Shapes = Mapping[str, tuple[int | str | None, ...]]
"""Of each input, by name. An axis that is not an integer may have any length."""


class OtherInputs(InvalidInput):
    """A model was made for another release's inputs. `graspd migrate` must have a step for every model that can be."""


def difference(read: Shapes, given: Shapes) -> str | None:
    """The first way in which what a network reads is not what it would be given."""
    if read.keys() != given.keys():
        return f"it reads {', '.join(read)}, not {', '.join(given)}"
    for name, shape in given.items():
        if len(read[name]) != len(shape) or any(map(_clash, read[name], shape, strict=True)):
            return f"its {name} input is {_written(read[name])}, not {_written(shape)}"
    return None


def _clash(one: int | str | None, other: int | str | None) -> bool:
    return isinstance(one, int) and isinstance(other, int) and one != other


def _written(shape: tuple[int | str | None, ...]) -> str:
    return "×".join(str(axis) if isinstance(axis, int) else "N" for axis in shape)
