"""The page's controls and words."""

from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from graspd.values.options import PlanOptions
from graspd_tools.viewer import words
from graspd_tools.viewer.desk import Desk
from graspd_tools.viewer.scene import Layers
from graspd_tools.viewer.state import State, Target

WIDTH = 340  # Pixels.
CHOSEN_ROW, OTHER_ROW = (140, 225, 150), (233, 236, 239)


class Panel:
    """What keeps its height is at the top, so that the controls stay under the pointer as the words change."""

    def __init__(self, gui: viser.GuiApi, desk: Desk, options: PlanOptions, reframe: Callable[[], object]) -> None:
        self._gui, self._desk, self._options = gui, desk, options
        gui.configure_theme(show_share_button=False, show_logo=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(WIDTH)
        gui.add_html(words.STYLE)
        self._slider = self._add_transport(desk.state.count)
        self._frame = gui.add_html("")
        self._targets: dict[str, Target] = {words.name_of(None): None}
        self._target: Any = gui.add_dropdown("Target", list(self._targets), hint="Or click an object.")
        _on_use(self._target, lambda name: desk.aim(self._targets.get(name)))
        _on_use(gui.add_button_group("View", ["Turn to the grasp"]), lambda _: reframe())
        self._plan, self._grasp, self._legend = gui.add_html(""), gui.add_html(""), gui.add_html("")
        self._list = gui.add_folder("Grasps, best first")
        self._rows: list[viser.GuiButtonHandle] = []
        with gui.add_folder("Layers"):
            self._boxes = [gui.add_checkbox(name.capitalize(), True) for name in Layers._fields]

    @property
    def layers(self) -> Layers:
        return Layers(*(box.value for box in self._boxes))

    def draw(self, state: State) -> None:
        """viser sends only what has changed."""
        if self._slider and state.count:
            self._slider.max, self._slider.value = state.count, state.still.index + 1
        self._frame.content = words.frame_words(state)
        self._plan.content = words.plan_words(state)
        self._grasp.content = words.grasp_words(state)
        self._legend.content = words.legend(state, self._options)
        self._draw_targets(state)
        self._draw_rows(state)

    def _add_transport(self, count: int | None) -> Any:
        """It gives the slider, if there is one. viser's types call a control's value read-only."""
        desk = self._desk
        moves: dict[str, Callable[[], None]] = {"Play": desk.play, "Pause": desk.pause}
        if count is not None:
            moves = {"Back": partial(desk.step, -1), **moves, "Next": partial(desk.step, 1)}
        buttons = self._gui.add_button_group("Frames", list(moves), visible=count != 1)
        _on_use(buttons, lambda name: moves[name]())
        if count is None or count == 1:
            return None
        slider = self._gui.add_slider("Frame", 1, count, 1, 1)
        _on_use(slider, lambda number: desk.seek(number - 1))
        return slider

    def _draw_targets(self, state: State) -> None:
        names = [target for target in self._targets.values() if isinstance(target, str)]
        targets = [None, *names, *sorted(state.seen.shapes if state.seen else ()), state.target]
        offered = {words.name_of(target): target for target in targets}
        self._targets |= offered  # A choice may arrive from a list that has since changed.
        if tuple(offered) != self._target.options:
            self._target.options = tuple(offered)
        self._target.value = words.name_of(state.target)

    def _draw_rows(self, state: State) -> None:
        grasps = state.plan.grasps if state.plan else []
        self._list.visible = bool(grasps)
        for rank in range(len(self._rows), len(grasps)):
            self._rows.append(self._add_row(rank))
        for rank, row in enumerate(self._rows):
            row.visible = rank < len(grasps)
            if row.visible:
                row.label = words.row_of(rank, grasps[rank])
                row.color = CHOSEN_ROW if rank == state.chosen else OTHER_ROW

    def _add_row(self, rank: int) -> viser.GuiButtonHandle:
        with self._list:
            row = self._gui.add_button("")
        _on_use(row, lambda _: self._desk.choose(rank))
        return row


def _on_use(control: Any, act: Callable[[Any], object]) -> None:
    """Call `act` with the control's value whenever a user, and not `draw`, sets it."""

    async def used(event: viser.GuiEvent[Any]) -> None:  # viser runs plain functions in a pool, out of order.
        if event.client is not None:
            act(event.target.value)

    (control.on_click if hasattr(control, "on_click") else control.on_update)(used)
