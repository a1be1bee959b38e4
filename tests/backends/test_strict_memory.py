"""Accesses that a real core would fault on, and that leave no trace in the results."""

from string import Template

import pytest

import snugfit
from snugfit.verification.targets import build_and_run
from tests.backends import test_convolution, weighted_layers
from tests.backends.any_schedule import KERNELS, unread_results
from tests.support.tflite_builder import Network

# Runs the model with each input and output in turn just below, then just above, 32 bytes that the
# memory protection unit forbids.
FENCED = Template("""
#include <string.h>
#include "model.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CCR REGISTER(0xE000ED14)
#define MPU_CTRL REGISTER(0xE000ED94)
#define MPU_RNR REGISTER(0xE000ED98)
#define MPU_RBAR REGISTER(0xE000ED9C)
#define MPU_RASR_OR_RLAR REGISTER(0xE000EDA0)

enum { ROOM = 32768, FENCE = 32, TRAP_UNALIGNED = 8 };
static const size_t sizes[] = {$sizes};
enum { PORTS = sizeof sizes / sizeof *sizes };
__attribute__((aligned(FENCE))) static uint8_t fenced[ROOM + FENCE + ROOM], others[PORTS][ROOM];

/* The C library's makes unaligned accesses, whatever the flags of this build. */
void *memcpy(void *to, const void *from, size_t size) {
  while (size--) ((volatile uint8_t *)to)[size] = ((const uint8_t *)from)[size];
  return to;
}

int main(void) {
  /* Armv8-M forbids what lies in two regions; Armv7-M has a permission for it. */
  for (uint32_t region = 0; region < 2; ++region) {
    MPU_RNR = region;
    MPU_RBAR = (uint32_t)(fenced + ROOM);
    MPU_RASR_OR_RLAR = (__ARM_ARCH >= 8 ? (uint32_t)(fenced + ROOM) : 4 << 1) | 1;
  }
  MPU_CTRL = 5; /* on, with the default map elsewhere */
#ifndef __ARM_FEATURE_UNALIGNED
  CCR |= TRAP_UNALIGNED;
#endif
  __asm__ volatile("dsb\\n isb" ::: "memory");

  union {
    void *all[PORTS];
    struct {
      struct model_inputs inputs;
      struct model_outputs outputs;
    } named;
  } ports;
  for (int turn = 0; turn < 2 * PORTS; ++turn) {
    for (int port = 0; port < PORTS; ++port) ports.all[port] = others[port];
    ports.all[turn / 2] = fenced + (turn % 2 ? ROOM + FENCE : ROOM - sizes[turn / 2] + $trespass);
    if (model_run(&ports.named.inputs, &ports.named.outputs)) return 2;
  }
  CCR &= ~TRAP_UNALIGNED;
  return 0;
}
""")

MISALIGNED = """
#include "weighted/dsp/instructions.h"
#include "weighted/helium/finish.h"

int main(void) {
  static const uint32_t table[16];
  const void *volatile odd = (const char *)table + 1;
  %s
}
"""


def run_fenced(net, core, folder, flags=(), trespass=0):
    path = net.save(folder / "model.tflite", unread_results(net))
    library = snugfit.compile(path, cpu=core, optimize="speed", io="caller")
    library.write(folder / "library")
    graph = library.plan._planned.models[0].graph
    sizes = ", ".join(str(tensor.size) for tensor in (*graph.inputs, *graph.outputs))
    main = folder / "main.c"
    main.write_text(FENCED.substitute(sizes=sizes, trespass=trespass))
    sources = [main, *(folder / "library").glob("*.c")]
    return build_and_run(sources, folder, target=core, flags=flags)


def vector_layers():
    """Unconnected, so that each kernel works on the caller's memory."""
    net = test_convolution.random_layers(5, 24)
    for channels in (3, 6, 19):
        x, y = (net.input((1, 3, 3, channels)) for _ in range(2))
        net.add(x, y), net.mul(x, y), net.mean(x), net.transpose(x, (0, 2, 1, 3))
        net.max_pool(x, stride=1), net.average_pool(x, stride=1)
        wide = weighted_layers.new_input(net, (1, channels), "int16")
        weights = weighted_layers.weights(net, (5, channels), "int8", channels)
        result = weighted_layers.activation(net, (1, 5), "int16")
        bias = weighted_layers.bias(net, 5, "int64", wide, weights)
        net.operator("FULLY_CONNECTED", [wide, weights, bias], [result])
    return net


@pytest.mark.needs_arm
@pytest.mark.parametrize("build", ["cortex-m55", "cortex-m7 -mno-unaligned-access"])
def test_vector_instructions_touch_no_byte_beside_a_tensor(build, tmp_path):
    core, *flags = build.split()
    net = vector_layers()
    test_convolution.assert_uses_every_kernel(net, core.replace("m7", "m4"))
    outcome = run_fenced(net, core, tmp_path, flags)
    assert outcome.status == 0, outcome.output


@pytest.mark.needs_arm
@pytest.mark.parametrize("core", ["cortex-m55", "cortex-m7"])
def test_the_fence_notices_one_byte(core, tmp_path):
    net = Network()
    net.fully_connected(net.input((1, 7)), 3)
    assert "processor fault" in run_fenced(net, core, tmp_path, trespass=1).output


@pytest.mark.parametrize(
    "load",
    [
        "const int8_t *stream = odd; return (int)snugfit_take_words(&stream).lanes[0];",
        "uint32_t sums[4] = {0}; snugfit_unfuse(sums, odd); return (int)sums[1];",
    ],
    ids=["helium", "dsp"],
)
def test_the_host_notices_a_misaligned_table(load, tmp_path):
    """QEMU lets Helium load words from any address."""
    source = tmp_path / "main.c"
    source.write_text(MISALIGNED % load)
    assert "misaligned" in build_and_run([source], tmp_path, flags=[f"-I{KERNELS}"]).output
