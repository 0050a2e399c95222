"""The node's parameters: its wiring, which is read once, and a plan's options, which may change at any time."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from graspd import ArmModel, InvalidInput, read_gripper
from graspd.geometry import level_pose
from graspd.picking import MAX_AGE
from graspd.values.options import PlanOptions
from graspd_tools.station import options as station_options
from graspd_tools.station.codes import message_of
from graspd_tools.station.core import check_workspace
from graspd_tools.station.options import narrowed, read_options

OPTIONS = [name for name in station_options.OPTIONS if name != "joints"]  # Those come from a topic.


class Wiring(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    depth_topic: str
    color_topic: str = ""
    world_frame: str
    camera: str = ""
    depth_scale: float | None = Field(None, gt=0)
    gripper_file: str | list[str] = ""
    arm_urdf: str = ""
    flange: str = ""
    base: list[float] = Field([0, 0, 0, 0], min_length=4, max_length=4)
    joint_states_topic: str = "/joint_states"
    server: str = ""
    models: str = ""
    max_age: float = MAX_AGE
    latency: float = 0


class Parameters:
    def __init__(self, node: Any) -> None:
        self._node = node
        _check_spelling(node._parameter_overrides)  # rclpy has no public list of those that were given.
        for name in (*Wiring.model_fields, *OPTIONS):
            descriptor = ParameterDescriptor(dynamic_typing=True, read_only=name not in OPTIONS)
            node.declare_parameter(name, None, descriptor)
        try:
            self.wiring = Wiring(**_given(node.get_parameters(list(Wiring.model_fields))))
        except ValidationError as error:
            raise InvalidInput("; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
        wiring = self.wiring
        files = [wiring.gripper_file] if isinstance(wiring.gripper_file, str) else wiring.gripper_file
        self._defaults = PlanOptions(gripper=tuple(map(read_gripper, filter(None, files))) or PlanOptions.gripper)
        self._arm = (
            ArmModel.read(wiring.arm_urdf, wiring.flange, level_pose(wiring.base, "base")) if wiring.arm_urdf else None
        )
        node.add_on_set_parameters_callback(self._check)

    def options(self, changes: Iterable[Any] = ()) -> PlanOptions:
        """As they are now, or as they would be after those changes."""
        values = _given([*self._node.get_parameters(list(OPTIONS)), *changes])
        options = PlanOptions.of(narrowed(self._defaults, read_options(values)) | {"arm": self._arm})
        check_workspace(options)
        return options

    def _check(self, changes: list[Any]) -> Any:
        try:
            self.options(each for each in changes if each.name in OPTIONS)
        except InvalidInput as error:
            return SetParametersResult(successful=False, reason=message_of(error))
        return SetParametersResult(successful=True)


def _given(parameters: Iterable[Any]) -> dict[str, Any]:
    """The last of each name. A declared parameter cannot be taken away, so empty text stands for none."""
    values = {each.name: each.value for each in parameters}
    plain = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()}
    return {name: value for name, value in plain.items() if value is not None and value != ""}


def _check_spelling(given: Mapping[str, Any]) -> None:
    """ROS passes over a parameter that no one declares, and a misspelt `obstacles` would guard nothing."""
    known = [*Wiring.model_fields, *OPTIONS]
    for name in given.keys() - set(known):
        if meant := get_close_matches(name.lower(), known, 1, cutoff=0.8):
            raise InvalidInput(f"{name}: no such parameter; is it {meant[0]}?")
