"""The page, kept in step with the desk by a thread of its own, so that no camera or server can hold it up."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

import numpy as np
import viser

from graspd.values.options import PlanOptions
from graspd_tools.viewer.desk import Desk
from graspd_tools.viewer.panel import Panel
from graspd_tools.viewer.scene import Scene
from graspd_tools.viewer.serving import HOST, own_page_only
from graspd_tools.viewer.state import State

TICK = 0.2  # Seconds. Ages and checkboxes change without the desk.


class Page:
    def __init__(self, server: viser.ViserServer, desk: Desk, options: PlanOptions) -> None:
        self._server, self._desk, self._reframe = server, desk, Event()
        self._scene = Scene(server, options)
        self._panel = Panel(server.gui, desk, options, self._reframe.set)
        server.scene.on_click()(self._clicked)

    def keep_drawing(self) -> None:
        """A page that cannot be drawn closes the desk, rather than go on showing its last plan."""
        try:
            while self._desk.is_open:
                self._draw_and_wait(self._desk.state)
        finally:
            self._desk.close()

    def _draw_and_wait(self, state: State) -> None:
        with self._server.atomic():
            self._panel.draw(state)
            self._scene.draw(state, self._panel.layers)
            if self._reframe.is_set():
                self._reframe.clear()
                self._scene.turn_to_grasp(state)
        self._desk.wait(lambda latest: latest is not state, TICK)

    def _clicked(self, event: viser.SceneClickEvent) -> None:
        self._desk.aim(self._scene.object_along(np.array(event.ray_origin), np.array(event.ray_direction)))


@contextmanager
def open_page(desk: Desk, options: PlanOptions, port: int) -> Iterator[str]:
    """On loopback, at the first free port from `port` on. It gives the page's address."""
    with ExitStack() as stack:
        server = own_page_only(port)
        stack.callback(server.stop)
        drawing = stack.enter_context(ThreadPoolExecutor(1)).submit(Page(server, desk, options).keep_drawing)
        stack.callback(drawing.result)
        stack.callback(desk.close)
        yield f"http://{HOST}:{server.get_port()}"
