import ctypes
import re
import struct
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

import snugfit

EXAMPLE = Path(__file__).parent.parent / "examples/always_on"

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("always_on")]


def make(out, *arguments):
    settings = [f"OUT={out}", f"PYTHON='{sys.executable}'", "CFLAGS=-O1 -Wall -Wextra -Werror"]
    command = ["make", "-C", EXAMPLE, *settings, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("always_on")
    make(folder)
    return folder


@pytest.fixture(scope="module")
def samples(out):
    with wave.open(str(out / "sounds1.wav")) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


def detections(printed):
    found = re.findall(r"^ *([\d.]+) s  (.+)", printed, re.MULTILINE)
    return [(float(time), name) for time, name in found]


def chunk(name, data):
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def riff(*chunks):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks))


def format_chunk(encoding=1, channels=1, rate=16000, bits=16, extension=b""):
    frame = channels * bits // 8
    fields = struct.pack("<HHIIHH", encoding, channels, rate, rate * frame, frame, bits)
    return chunk(b"fmt ", fields + extension)


def listen(out, content):
    (out / "given.wav").write_bytes(content)
    return subprocess.run([out / "listen", out / "given.wav"], capture_output=True, text=True)


@pytest.mark.parametrize("seed", [1, 2])
def test_each_sound_is_detected_once_and_nothing_else_is(out, seed):
    # The sounds are listed when their file is written.
    (out / f"sounds{seed}.wav").unlink(missing_ok=True)
    printed = make(out, f"SEED={seed}")
    events = re.findall(r"^ *([\d.]+) to +([\d.]+) s  (.+)", printed, re.MULTILINE)
    names = [name for *_, name in events]
    assert sorted(names) == sorted(["whistle", "double beep", "knock"] * 2)
    assert [name for _, name in detections(printed)] == names
    for (time, _), (start, end, _) in zip(detections(printed), events, strict=True):
        assert float(start) < time < float(end) + 0.4


@pytest.mark.parametrize("level", [0, 30, 300])
def test_noise_alone_is_no_sound(out, level):
    noise = np.random.default_rng(0).normal(0, level, 5 * 16000).astype("<i2")
    result = listen(out, riff(format_chunk(), chunk(b"data", noise.tobytes())))
    assert result.stdout.startswith("Listened for 5.00 s")


@pytest.mark.needs_tflm
def test_the_chain_agrees_with_tflite_micro_on_the_recording(out, samples):
    printed = make(out, "verify")
    assert re.search(rf"Verified .* over {len(samples) // 320} runs .* TFLite Micro", printed)


def test_training_sees_the_features_that_the_front_end_gives(out, samples, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE.parent / "demo")
    monkeypatch.syspath_prepend(EXAMPLE)
    from front_end import CHANNELS, FEATURE, HOP, features

    snugfit.compile(out / "front_end.tflite").write(tmp_path)
    shared = tmp_path / "front_end.so"
    subprocess.run(["cc", "-shared", "-fPIC", *tmp_path.glob("*.c"), "-o", shared], check=True)
    library = ctypes.CDLL(str(shared))
    # A struct of one pointer is returned as that pointer is.
    library.front_end_map_inputs.restype = ctypes.POINTER(ctypes.c_int16 * HOP)
    library.front_end_map_outputs.restype = ctypes.POINTER(ctypes.c_int8 * CHANNELS)
    rows = []
    for hop in samples[: len(samples) // HOP * HOP].reshape(-1, HOP):
        library.front_end_map_inputs().contents[:] = hop.tolist()
        assert library.front_end_run() == 0
        rows.append(library.front_end_map_outputs().contents[:])

    errors = np.abs(features(samples) / FEATURE["scale"] + FEATURE["zero_point"] - rows)
    # Beside a loud tone, the rounding of the 16-bit FFT shows in the quiet channels.
    assert np.mean(errors <= 1) > 0.95


def test_other_chunks_and_the_extensible_format_change_nothing(out, samples):
    data = chunk(b"data", samples.astype("<i2").tobytes())
    pcm_guid = bytes.fromhex("0100000000001000800000aa00389b71")
    extensible = format_chunk(0xFFFE, extension=struct.pack("<HHI", 22, 16, 4) + pcm_guid)
    notes = chunk(b"LIST", b"odd data!")
    plain = listen(out, riff(format_chunk(), data)).stdout
    assert detections(plain)
    assert listen(out, riff(notes, extensible, notes, data, notes)).stdout == plain


SILENCE = chunk(b"data", bytes(2000))
BAD_FILES = {
    "is at 44100 Hz; resample it to 16000 Hz": riff(format_chunk(rate=44100), SILENCE),
    "has 2 channels": riff(format_chunk(channels=2), SILENCE),
    "has 24-bit samples": riff(format_chunk(bits=24), SILENCE),
    "has encoding 3": riff(format_chunk(encoding=3, bits=32), SILENCE),
    "no format chunk": riff(SILENCE),
    "format chunk is too short": riff(chunk(b"fmt ", bytes(4)), SILENCE),
    "not a WAV file": b"OggS" + bytes(100),
    "truncated: it ends before any samples": riff(format_chunk(), SILENCE)[:30],
    "truncated: it ends before the last": riff(format_chunk(), SILENCE)[:-1],
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_a_message(out, message):
    result = listen(out, BAD_FILES[message])
    assert result.returncode == 1
    assert message in result.stderr
