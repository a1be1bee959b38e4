# Each target compiles the demo's model, builds the example's main.c against it and runs it.

PYTHON ?= $(abspath ../.venv/bin/python)
OUT ?= ../build/demo
CFLAGS ?= -O2 -Wall -Wextra

SNUGFIT := $(PYTHON) -m snugfit
MODEL := $(OUT)/shapes.tflite
ON_HOST := simplest pooled_io streamed_input two_models microtvm custom_algorithm

define run_on_host
$(CC) -std=c99 $(CFLAGS) -I. -I$(OUT)/$@ $(1)/main.c $(OUT)/$@/*.c -lm -o $(OUT)/$@/run
cd $(OUT) && $@/run
endef

.PHONY: all $(ON_HOST) sections
all: $(ON_HOST) sections

simplest: $(MODEL)
	$(SNUGFIT) compile $< -o $(OUT)/$@ --io caller
	$(call run_on_host,$@)

pooled_io: $(MODEL)
	$(SNUGFIT) compile $< -o $(OUT)/$@ --board $@/board.toml
	$(call run_on_host,$@)

streamed_input: $(MODEL)
	$(SNUGFIT) compile $< -o $(OUT)/$@ --stream-input
	$(call run_on_host,$@)

two_models: $(MODEL)
	PYTHONPATH=demo $(PYTHON) $@/ink.py $(OUT)/ink.tflite
	$(SNUGFIT) compile $< $(OUT)/ink.tflite -o $(OUT)/$@
	$(call run_on_host,$@)

microtvm: $(MODEL)
	$(SNUGFIT) compile $< -o $(OUT)/$@ --name tvmgen_default --io caller --board $@/board.toml
	$(call run_on_host,$@)

custom_algorithm: $(MODEL)
	$(PYTHON) $@/longest_first.py $< $(OUT)/$@
	$(call run_on_host,simplest)

sections: $(MODEL)
	$(SNUGFIT) compile $< -o $(OUT)/$@ --board $@/board.toml --io caller
	$(PYTHON) $@/run_in_qemu.py $(OUT)

$(MODEL):
	OMP_NUM_THREADS=1 $(PYTHON) demo/train.py $(OUT)
