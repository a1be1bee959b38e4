"""Generates recordings: background noise, with a sound now and then.

As a script, writes one as a WAV file and lists the sounds in it.
"""

import argparse
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

RATE = 16000  # main.c has the same rate, and names the classes in the same order.
CLASSES = ("background", "whistle", "double beep", "knock")
SHORTEST_PAUSE = 1.1  # In seconds. The classifier's window then never holds two sounds.


@dataclass(frozen=True)
class Event:
    label: int  # An index into CLASSES.
    start: int  # In samples, like the next.
    end: int


def times(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def tone(pitches: np.ndarray) -> np.ndarray:
    """From a pitch in hertz for each sample. It fades in and out, or it would click."""
    from_edge = np.minimum(np.arange(len(pitches)), np.arange(len(pitches))[::-1])
    return np.sin(2 * np.pi * np.cumsum(pitches) / RATE) * np.minimum(from_edge / (0.01 * RATE), 1)


def whistle(random: Generator) -> np.ndarray:
    t = times(random.uniform(0.3, 0.5))
    return tone(random.uniform(700, 1600) * random.uniform(1.7, 2.4) ** (t / t[-1]))


def double_beep(random: Generator) -> np.ndarray:
    beep = tone(np.full_like(times(random.uniform(0.07, 0.11)), random.uniform(800, 3200)))
    return np.concatenate([beep, np.zeros_like(times(random.uniform(0.05, 0.08))), beep])


def knock(random: Generator) -> np.ndarray:
    """A click, and three low resonances that die away."""
    t = times(0.1)
    pitches = random.uniform(150, 350) * np.array([[1], [1.6], [2.7]])
    ringing = np.sin(2 * np.pi * pitches * t).sum(0) * np.exp(-t / random.uniform(0.015, 0.03))
    return (ringing + random.normal(0, 1, len(t)) * np.exp(-t / 0.004)) / 2


def noise(count: int, random: Generator) -> np.ndarray:
    """Anything from a hiss to a rumble, with a deviation of 1."""
    length = 1 << count.bit_length()  # Other lengths can be far slower to transform.
    pitches = np.fft.rfftfreq(length, 1 / RATE)
    gains = np.maximum(pitches, 100) ** -random.uniform(0, 0.8)
    samples = np.fft.irfft(np.fft.rfft(random.normal(0, 1, length)) * gains)[:count]
    return samples / samples.std()


def recording(repeats: int, random: Generator) -> tuple[np.ndarray, list[Event]]:
    """16-bit samples that hold each sound so many times, in any order."""
    makers = dict(enumerate([whistle, double_beep, knock], 1))
    noise_level = 10 ** random.uniform(1, 2.5)

    def pause() -> np.ndarray:
        return np.zeros_like(times(SHORTEST_PAUSE + random.uniform(0, 0.6)))

    parts, events = [pause()], []
    for label in random.permutation([*makers] * repeats):
        loudness = min(noise_level * 10 ** random.uniform(1.2, 2.3), 16000)
        sound, start = loudness * makers[label](random), sum(map(len, parts))
        events.append(Event(int(label), start, start + len(sound)))
        parts += [sound, pause()]
    samples = np.concatenate(parts)
    samples += noise_level * noise(len(samples), random)
    return np.clip(np.round(samples), -32768, 32767).astype(np.int16), events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wav", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="Training uses 0.")
    arguments = parser.parse_args()

    samples, events = recording(2, np.random.default_rng(arguments.seed))
    arguments.wav.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(arguments.wav), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE)
        file.writeframes(samples.tobytes())
    for event in events:
        print(f"{event.start / RATE:6.2f} to {event.end / RATE:5.2f} s  {CLASSES[event.label]}")


if __name__ == "__main__":
    main()
