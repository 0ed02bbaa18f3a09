"""Where the pretrained network runs."""

from collections.abc import Mapping
from typing import NamedTuple

from showtell.core.errors import InputError


class ExecutionProvider(NamedTuple):
    """What runs a device in ONNX Runtime, the build that has it, and its options."""

    name: str
    build: str
    options: Mapping[str, str] = {}


DEVICES = {
    "cpu": ExecutionProvider("CPUExecutionProvider", "onnxruntime"),
    "cuda": ExecutionProvider("CUDAExecutionProvider", "onnxruntime-gpu[cuda,cudnn]"),
    "directml": ExecutionProvider("DmlExecutionProvider", "onnxruntime-directml"),
    # Core ML's default format has no LayerNorm, Gelu or batched MatMul, and so no transformer.
    "coreml": ExecutionProvider(
        "CoreMLExecutionProvider", "onnxruntime on macOS", {"ModelFormat": "MLProgram"}
    ),
}

_device = "cpu"


def use_device(name: str) -> None:
    """Run the network on "cpu", "cuda", "directml" or "coreml", in this process.

    Call it before the first lesson or search, which raises `ModelError` if it is not installed.
    """
    global _device
    if name not in DEVICES:
        raise InputError(f'There is no device "{name}". Choose from: {", ".join(DEVICES)}.')
    _device = name


def chosen_device() -> str:
    return _device
