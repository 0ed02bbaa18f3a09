"""Where the pretrained network runs."""

from showtell.core.errors import InputError

DEVICES = {
    "cpu": ("CPUExecutionProvider", "onnxruntime"),
    "cuda": ("CUDAExecutionProvider", "onnxruntime-gpu"),
    "directml": ("DmlExecutionProvider", "onnxruntime-directml"),
    "coreml": ("CoreMLExecutionProvider", "onnxruntime on macOS"),
}
"""Each one's provider in ONNX Runtime, and the build that has it."""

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
