"""`graspd add-names`: a pretrained DETR, from the model hub or a folder, as a model folder."""

import json
import re
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from graspd.errors import InvalidInput
from graspd_models.naming.namer import INPUT_SIZE
from graspd_models.runtime.folder import Manifest, hash_of, write_folder
from graspd_models.training.export import to_onnx
from graspd_models.training.provenance import command_line, origin, public_name

_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
_BACKBONE = "model.backbone.conv_encoder.model."
_KINDS = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}


class _Probabilities(nn.Module):
    def __init__(self, detector: nn.Module, named: list[int]) -> None:
        super().__init__()
        self.detector, self.named = detector, named

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        found = self.detector(pixel_values=image)
        return found.logits.softmax(-1)[..., self.named], found.pred_boxes


def convert(source: str, folder: Path) -> Manifest:
    settings, weights = json.loads(_fetch(source, "config.json").read_bytes()), _fetch(source, "model.safetensors")
    if (
        settings.get("model_type") != "detr"
        or settings.get("backbone") not in _RESNET_DEPTHS
        or settings.get("dilation")
    ):
        raise InvalidInput(f"{source}: expected a DETR with a plain ResNet-50 or ResNet-101 backbone")
    # The checkpoints name timm's ResNet, which needs torchvision. Transformers' own has the same layers.
    backbone = ResNetConfig(depths=_RESNET_DEPTHS[settings.pop("backbone")], out_features=["stage4"])
    config = DetrConfig.from_dict({**settings, "backbone_config": backbone, "use_timm_backbone": False})
    state = {_renamed(name): value for name, value in load_file(weights).items() if "num_batches" not in name}
    detector, report = DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=state, output_loading_info=True
    )
    if report["missing_keys"]:
        raise InvalidInput(f"{source}: its weights lack {sorted(report['missing_keys'])[0]}")
    classes = {int(index): name.lower() for index, name in settings["id2label"].items() if name != "N/A"}
    exported = to_onnx(_Probabilities(detector, list(classes)), {"image": torch.zeros(1, 3, *INPUT_SIZE)}, free_axes=())
    manifest = Manifest(
        format=1,
        model="naming",
        sha256=hash_of(exported),
        started_from=hash_of(weights.read_bytes()),
        seed=0,
        scores={},
        limits="A pretrained model, under its publisher's licence. It needs a colour image.",
        classes=list(classes.values()),
        **origin(command_line("add-names", public_name(source))),
    )
    write_folder(folder, manifest, exported)
    return manifest


def _fetch(source: str, name: str) -> Path:
    try:
        return (
            (Path(source) / name).resolve(strict=True) if Path(source).is_dir() else Path(hf_hub_download(source, name))
        )
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{source}: cannot get {name}: {error}") from None


def _renamed(name: str) -> str:
    if not name.startswith(_BACKBONE):
        return name
    name = re.sub(r"^(conv|bn)1", lambda m: f"embedder.embedder.{_KINDS[m[1]]}", name.removeprefix(_BACKBONE))
    name = re.sub(r"^layer(\d)\.", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers.", name)
    name = re.sub(r"\.(conv|bn)(\d)\.", lambda m: f".layer.{int(m[2]) - 1}.{_KINDS[m[1]]}.", name)
    return _BACKBONE + re.sub(r"downsample\.(\d)", lambda m: f"shortcut.{_KINDS[m[1]]}", name)
