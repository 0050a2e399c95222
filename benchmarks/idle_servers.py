"""For serving_cost.py: servers that decode a frame into arrays, do nothing with it, and send back 16 poses."""

import asyncio
import sys
from pathlib import Path
from typing import Any

import numpy as np

POSES = np.tile(np.eye(4), (16, 1, 1))


def graspd(port: int) -> None:
    from graspd import Grasp, Plan
    from graspd_cli.app import app
    from graspd_services import assembly
    from graspd_services.servicers import gateway

    plan = Plan([Grasp(pose, 0.05, 0.9, 1) for pose in POSES], "", "world", "franka_hand")

    class Idle:
        def run(self, *_: object) -> Plan:
            return plan

    idle: Any = Idle()
    assembly.everything = lambda models: [gateway.service(lambda _: idle)]
    app(["serve", "--port", str(port), "--metrics-port", "0"])


def mlserver(port: int) -> None:
    from mlserver import MLModel, MLServer, ModelSettings, Settings
    from mlserver.codecs import NumpyCodec
    from mlserver.types import InferenceResponse

    global Idle  # It is looked up by name.

    class Idle(MLModel):  # type: ignore[misc]
        async def predict(self, payload: Any) -> Any:
            assert all(NumpyCodec.decode_input(each).size for each in payload.inputs)
            return InferenceResponse(model_name="idle", outputs=[NumpyCodec.encode_output("poses", POSES)])

    Idle.__module__, Idle.__qualname__ = "__main__", "Idle"  # type: ignore[name-defined]

    async def run() -> None:
        settings = Settings(
            host="127.0.0.1", grpc_port=port, http_port=0, metrics_port=0, parallel_workers=0, debug=False
        )
        await MLServer(settings).start([ModelSettings(name="idle", implementation="__main__.Idle")])

    from mlserver.grpc.dataplane_pb2 import ModelInferRequest

    _save_request(ModelInferRequest, "mlserver")
    asyncio.run(run())


def pytriton(port: int) -> None:
    from pytriton.model_config import ModelConfig, Tensor
    from pytriton.triton import Triton, TritonConfig
    from tritonclient.grpc.service_pb2 import ModelInferRequest

    _save_request(ModelInferRequest, "pytriton")
    config = TritonConfig(grpc_address="127.0.0.1", grpc_port=port, allow_http=False, allow_metrics=False)
    with Triton(config=config) as triton:
        triton.bind(
            model_name="idle",
            infer_func=lambda requests: [{"poses": POSES} for _ in requests],
            inputs=[
                Tensor(name=name, dtype=each.dtype.type, shape=each.shape)
                for name, each in np.load("frame.npz").items()
            ],
            outputs=[Tensor(name="poses", dtype=np.float64, shape=POSES.shape)],
            config=ModelConfig(batching=False),
        )
        triton.serve()


def _save_request(kind: Any, peer: str) -> None:
    request = kind(model_name="idle")
    for name, values in np.load("frame.npz").items():
        request.inputs.add(name=name, datatype=values.dtype.name.upper(), shape=values.shape)
        request.raw_input_contents.append(values.tobytes())
    Path(f"{peer}.pb").write_bytes(request.SerializeToString())


if __name__ == "__main__":
    {"graspd": graspd, "mlserver": mlserver, "pytriton": pytriton}[sys.argv[1]](int(sys.argv[2]))
