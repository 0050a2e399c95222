"""The `Arm` message."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd.rpc.wire.values import decode_pose, encode_pose
from graspd.v1 import types_pb2 as pb
from graspd.values.arm import MAX_JOINTS, MAX_SPHERES, ArmModel, Joint


def encode_arm(arm: ArmModel) -> pb.Arm:
    return pb.Arm(
        chain=map(_encode_joint, arm.chain),
        links=[
            pb.ArmLink(spheres=spheres.ravel().tolist(), overlaps=overlaps.tolist())
            for spheres, overlaps in zip(arm.spheres, arm.overlaps, strict=True)
        ],
        link_from_flange=encode_pose(arm.link_from_flange),
        world_from_base=encode_pose(arm.world_from_base),
    )


def _encode_joint(joint: Joint) -> pb.ArmJoint:
    origin = encode_pose(joint.origin)
    return pb.ArmJoint(name=joint.name, origin=origin, lower=joint.lower, upper=joint.upper, slides=joint.slides)


def decode_arm(message: pb.Arm) -> ArmModel:
    # Lists are cut one past their limit, which is enough for the check to refuse them.
    links = message.links[: MAX_JOINTS + 2]
    return ArmModel(
        chain=[
            Joint(each.name, decode_pose(each.origin, "arm.chain.origin"), each.lower, each.upper, each.slides)
            for each in message.chain[: MAX_JOINTS + 1]
        ],
        link_from_flange=decode_pose(message.link_from_flange, "arm.link_from_flange"),
        spheres=list(map(_spheres_of, links)),
        overlaps=np.array([link.overlaps[: MAX_JOINTS + 2] for link in links], object),
        world_from_base=decode_pose(message.world_from_base, "arm.world_from_base"),
    )


def _spheres_of(link: pb.ArmLink) -> Array:
    if len(link.spheres) % 4:
        raise InvalidInput("arm.links.spheres: expected four numbers for each")
    return np.reshape(link.spheres[: 4 * (MAX_SPHERES + 1)], (-1, 4))
