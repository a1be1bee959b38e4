# Trains a sound classifier, compiles it and its front end as one library, builds main.c against
# that and runs it on a recording. `make demo` in the repository's root installs Snugfit first.

PYTHON ?= ../../.venv/bin/python
SNUGFIT ?= $(PYTHON) -m snugfit
OUT ?= ../../build/always_on
CFLAGS ?= -O2 -Wall -Wextra
# Code for a core also builds on the host, and gives the same results there.
CPU ?= cortex-m4
# Where `verify` runs. A core needs the Arm toolchain and QEMU.
TARGET ?= host
SEED ?= 1
WAV ?= $(OUT)/sounds$(SEED).wav

MODELS := $(OUT)/front_end.tflite $(OUT)/classifier.tflite
OPTIONS := --chain --name detector --cpu $(CPU)

.PHONY: run verify
run: $(MODELS) $(WAV)
	$(SNUGFIT) compile $(MODELS) $(OPTIONS) -o $(OUT)/library
	$(CC) -std=c99 $(CFLAGS) -I$(OUT)/library main.c wav.c $(OUT)/library/*.c -lm -o $(OUT)/listen
	$(OUT)/listen $(WAV)

verify: $(MODELS) $(WAV)
	PYTHONPATH=../demo $(PYTHON) wav_to_npz.py $(WAV) $(OUT)/samples.npz
	$(SNUGFIT) verify $(MODELS) $(OPTIONS) --target $(TARGET) --input $(OUT)/samples.npz

$(OUT)/sounds%.wav: sounds.py
	$(PYTHON) sounds.py $@ --seed $*

# As a pattern rule, it runs once for both files. The trainer and the file writer are the demo's.
%/front_end.tflite %/classifier.tflite: train.py front_end.py sounds.py $(wildcard ../demo/*.py)
	OMP_NUM_THREADS=1 PYTHONPATH=../demo $(PYTHON) train.py $(OUT)
