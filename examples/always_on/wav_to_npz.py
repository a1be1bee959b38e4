"""Saves a WAV file's samples for `snugfit verify --input`."""

import sys
import wave

import numpy as np
from front_end import HOP

MOST_RUNS = 1000  # That `snugfit verify` makes: 20 seconds.

with wave.open(sys.argv[1]) as file:
    hops = min(file.getnframes() // HOP, MOST_RUNS)
    samples = np.frombuffer(file.readframes(hops * HOP), np.int16)
np.savez(sys.argv[2], samples=samples)
