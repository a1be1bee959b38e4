# Trains a model, compiles it with Snugfit, builds main.c against the result and runs it.
# `make demo` in the repository's root installs Snugfit first.

PYTHON ?= python3
SNUGFIT ?= snugfit
OUT ?= ../../build/demo
CFLAGS ?= -O2 -Wall -Wextra

.PHONY: run
run: $(OUT)/shapes.tflite
	$(SNUGFIT) compile $< -o $(OUT)/library
	$(CC) -std=c99 $(CFLAGS) -I$(OUT)/library main.c $(OUT)/library/*.c -lm -o $(OUT)/classify
	$(OUT)/classify < $(OUT)/samples.bin

# The matrices are so small that more threads only slow NumPy down.
$(OUT)/shapes.tflite: train.py shapes.py network.py quantize.py tflite_writer.py
	OMP_NUM_THREADS=1 $(PYTHON) train.py $(OUT)
