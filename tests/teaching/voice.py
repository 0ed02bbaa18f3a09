"""Synthesised speech: Piper's LJSpeech voice, with phonemes from espeak-ng."""

import json
import subprocess
import wave
from functools import cache
from pathlib import Path

import av
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from testbed.servers import require

RATE = 22_050
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"


@cache
def _voice():
    model, settings = (
        hf_hub_download("rhasspy/piper-voices", name, revision=_REVISION)
        for name in (_VOICE, _VOICE + ".json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    ids = json.loads(Path(settings).read_bytes())["phoneme_id_map"]
    return onnxruntime.InferenceSession(model, options), ids


@cache
def spoken(sentence):
    """Float samples at `RATE`, with a pause at each end. The same on every run: no noise is fed."""
    command = [
        require("espeak-ng", "apt install espeak-ng"),
        "-q",
        "--ipa",
        "-v",
        "en-us",
        sentence,
    ]
    phonemes = subprocess.check_output(command, encoding="utf-8").strip() + "."
    session, ids = _voice()
    padded = "^_" + "".join(f"{one}_" for one in phonemes if one in ids) + "$"
    inputs = {
        "input": np.array([[ids[one][0] for one in padded]]),
        "input_lengths": np.array([len(padded)]),
        "scales": np.array([0, 1.1, 0], np.float32),
    }
    samples = session.run(None, inputs)[0].ravel()
    return np.pad(0.7 * samples / np.abs(samples).max(), RATE // 3)


def write_wav(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.asarray(samples) * 32767).astype("<i2").tobytes())
    return path


def with_sound(clip, samples, path):
    """A copy of a video, given a sound track."""
    with av.open(str(clip)) as silent, av.open(str(path), "w") as copy:
        pictures = copy.add_stream_from_template(silent.streams.video[0])
        sound = copy.add_stream("aac", RATE, layout="mono")
        for packet in silent.demux(video=0):
            if packet.dts is not None:
                packet.stream = pictures
                copy.mux(packet)
        frame = av.AudioFrame.from_ndarray(np.float32([samples]), "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        copy.mux(sound.encode(frame) + sound.encode())
    return path
