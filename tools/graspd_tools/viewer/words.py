"""What the page says, as HTML. Names and reasons are the user's text, so all that varies goes through `_text`."""

import html
import time
from collections.abc import Iterable, Iterator

import numpy as np

from graspd.errors import printable
from graspd.geometry import Array, quat_xyzw_of
from graspd.values.containers import STATUS_WORDS, describe
from graspd.values.cups import Cup
from graspd.values.options import PlanOptions
from graspd.values.plan import Grasp
from graspd_tools.pictures import colors_of
from graspd_tools.viewer import colors
from graspd_tools.viewer.clouds import paler
from graspd_tools.viewer.state import State, Target

NAMED_BAD_FRAMES = 20
STYLE = """<style>
.graspd { padding: 0 0.7em 0.5em; font-size: 0.85em; overflow-wrap: anywhere }
.graspd p { margin: 0.25em 0 }
.graspd .fault { padding: 0.3em 0.5em; border-left: 4px solid #c92a2a; background: #fff0f0; color: #7d1414 }
.graspd th { padding-right: 0.8em; text-align: left; font-weight: normal; color: #666; white-space: nowrap }
.graspd td { font-variant-numeric: tabular-nums }
.mantine-Button-root[data-block] { height: 1.6em !important; margin-bottom: -0.3em; color: #222 }
div:has(> #graspd-grasp) { position: sticky; top: 0; z-index: 5; background: white }
#graspd-legend { position: fixed; left: 0.5em; bottom: 0.5em; padding: 0.3em 0.6em; border-radius: 4px;
  font-size: 0.75em; background: #ffffffe0; pointer-events: none }
#graspd-legend p { margin: 0 }
#graspd-legend span { margin-right: 0.3em; display: inline-flex; width: 1.8em; height: 0.7em }
#graspd-legend i { flex: 1 }
#graspd-faults { position: fixed; left: 0.5em; top: 0.3em; max-width: min(44em, 55vw); max-height: 70vh;
  overflow-y: auto }
#graspd-silence { position: fixed; left: 0.5em; top: 45%; font-size: 1.4em; visibility: hidden;
  animation: graspd-silence 0s 6s forwards }
@keyframes graspd-silence { to { visibility: visible } }
</style>"""


def frame_words(state: State) -> str:
    still = state.still
    if state.count is None:
        if (age := still.age) is None:
            return _block("frame", _line("No frame yet"))
        line = f"{'Live' if state.playing else 'Paused'}: {still.name}, {age:.1f} s old"
        return _block("frame", _line(line) + _silence_alarm())
    place = f"{'Playing' if state.playing else 'Paused on'} frame {still.index + 1} of {state.count}"
    stamp = f" at {still.frame.timestamp:.3f} s" if still.frame and still.frame.timestamp is not None else ""
    return _block("frame", _line(place) + _line(still.name + stamp if still.is_read else "Reading…", "b"))


def plan_words(state: State) -> str:
    """Faults float over the scene, where they cannot be scrolled away and do not move the list."""
    faults = "".join(f'<p class="fault">{_text(fault)}</p>' for fault in _faults(state))
    findings = "".join(map(_line, _findings(state)))
    return _block("plan", f'<div id="graspd-faults">{faults}</div>{findings}')


def grasp_words(state: State) -> str:
    if (grasp := state.grasp) is None:
        return ""
    rows = {
        "Score": f"{grasp.score:.2f}, on object {grasp.object_id}",
        "Frame": grasp.frame,
        "TCP, m": _numbers(grasp.pose[:3, 3]),
        "Quaternion, xyzw": _numbers(quat_xyzw_of(grasp.pose)),
        "Approach": _numbers(grasp.pose[:3, 2]),
    }
    if isinstance(grasp.gripper, Cup):
        rows["Cup"] = grasp.gripper.name
    else:
        rows["Opening"] = f"{1000 * grasp.opening:.0f} mm, {grasp.gripper.name}"
    title = "Grasp 1, the best" if state.chosen is None else f"Grasp {state.chosen + 1}, shown alone"
    table = "".join(f"<tr><th>{name}</th><td>{_text(value)}</td></tr>" for name, value in rows.items())
    return _block("grasp", f"{_line(title, 'b')}<table>{table}</table>")


def legend(state: State, options: PlanOptions) -> str:
    frame, palette = state.still.frame, colors_of(np.arange(1, 4))
    if frame is None:
        return ""
    rows: list[tuple[Iterable[Array | colors.Color], str, bool]] = [
        (palette, "Objects, as measured", True),
        (paler(palette), "Their predicted shapes", True),
        ([colors.GRASP], "The best grasp" if state.chosen is None else "The chosen grasp", not state.still.is_old),
        ([colors.OTHER], "The next best", state.chosen is None and not state.still.is_old),
        ([colors.OLD_PLAN], "An old plan's grasps", state.still.is_old),
        ([colors.TARGET], "The target", state.target is not None),
        ([colors.CONTAINER], "Containers", bool(state.seen and state.seen.containers)),
        ([colors.ARM], "The arm, and its way in and out", options.arm is not None),
        ([colors.WORKSPACE], "The workspace", options.workspace is not None),
        ([colors.OBSTACLE], "Obstacles", len(options.obstacles) > 0),
        (colors.AXES, f"The {'camera' if frame.world_from_camera is None else 'world'}'s x, y and z", True),
    ]
    lines = [
        f"<p><span>{''.join(map(_swatch, swatches))}</span>{_text(meaning)}</p>"
        for swatches, meaning, applies in rows
        if applies
    ]
    return _block("legend", "".join(lines))


def row_of(rank: int, grasp: Grasp) -> str:
    """Plain text, for a button."""
    return f"{rank + 1}. object {grasp.object_id}, score {grasp.score:.2f}"


def name_of(target: Target) -> str:
    """Plain text."""
    if target is None:
        return "any object"
    return f"object {target}" if isinstance(target, int) else f'"{target}"'


def _silence_alarm() -> str:
    """A dead process can say nothing. So this shows by itself unless it is replaced, as it is each second."""
    text = "graspd view has stopped answering. What is shown is old."
    return f'<p class="fault" id="graspd-silence" data-second="{time.monotonic():.0f}">{text}</p>'


def _faults(state: State) -> Iterator[str]:
    still = state.still
    if state.camera_fault:
        yield f"The camera gives no frames: {state.camera_fault.removeprefix('camera: ')}"
    if still.is_old:
        yield f"This {'plan' if state.plan else 'frame'} is old: the scene may have changed since."
    if still.fault:
        yield f"{still.name} cannot be read: {still.fault}"
    if state.refusal and state.will_retry:
        yield f"The server gives no plan, and is being asked again: {state.refusal}"
    elif state.refusal:
        yield f"No plan for {still.name}: {state.refusal}"
    if still.frame and still.frame.unused_pose:
        yield f"The camera's pose was not used: {still.frame.unused_pose}"


def _findings(state: State) -> Iterator[str]:
    plan, target = state.plan, name_of(state.target)
    if plan and plan.grasps:
        yield f"{len(plan.grasps)} grasp{'s' * (len(plan.grasps) > 1)} for {target}. Choose one to see it alone."
    elif plan:
        yield f"No grasp for {target}: {plan.reason} ({describe(plan.status)})."
    elif state.wants_plan:
        yield f"Waiting for a plan for {target}."
    for container in plan.containers if plan else ():
        size = " × ".join(f"{side:.2f}" for side in container.size)
        yield f"Container of {size} m: {STATUS_WORDS[container.status]}."
    if bad := [f"{index + 1} ({name})" for index, name in sorted(state.bad_frames.items())]:
        more = f" and {len(bad) - NAMED_BAD_FRAMES} more" if len(bad) > NAMED_BAD_FRAMES else ""
        yield f"Bad frames so far: {', '.join(bad[:NAMED_BAD_FRAMES])}{more}."


def _block(name: str, content: str) -> str:
    return f'<div class="graspd" id="graspd-{name}">{content}</div>'


def _line(text: str, tag: str = "span") -> str:
    return f"<p><{tag}>{_text(text)}</{tag}></p>"


def _swatch(color: Array | colors.Color) -> str:
    return f'<i style="background: rgb({", ".join(map(str, color))})"></i>'


def _numbers(values: Array) -> str:
    return " ".join(f"{value:z.3f}" for value in values)


def _text(text: str) -> str:
    return html.escape(printable(text))
