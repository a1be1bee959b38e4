"""Runs a library as users build it: optimized, without sanitizers, together with its caller.

A build is a compiler, a machine and flags, as in "gcc cortex-m4 -O2 -flto".
"""

import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from snugfit.codegen.interface import interfaces_of, required_functions
from snugfit.cores.toolchains import ARM_GCC, RISCV_GCC
from snugfit.verification.inputs import make_inputs
from snugfit.verification.targets import RUNTIME, Host, target_named

# A core for each toolchain and set of vector instructions beyond the Cortex-M's.
FAMILIES = ("rv32imc", "xtensa", "aarch64", "cortex-a72", "x86-avx2")
LEVELS = ("-O0", "-O2", "-O3", "-Os", "-O2 -flto")
SANITIZED = "gcc host -O0 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"

# Values pass one at a time and as their own type, so that the pools' addresses never reach a
# function that the optimizer cannot see.
MAIN = """
#include <stdio.h>
#include "{name}.h"

#define READ(tensor, TENSOR) \\
  for (size_t i = 0; i < TENSOR##_SIZE / sizeof(TENSOR##_TYPE); ++i) {{ \\
    TENSOR##_TYPE value; \\
    if (fread(&value, sizeof value, 1, given) != 1) return 2; \\
    ((TENSOR##_TYPE *){name}_map_inputs().tensor)[i] = value; \\
  }}
#define WRITE(tensor, TENSOR) \\
  for (size_t i = 0; i < TENSOR##_SIZE / sizeof(TENSOR##_TYPE); ++i) {{ \\
    TENSOR##_TYPE value = ((TENSOR##_TYPE *){name}_map_outputs().tensor)[i]; \\
    fwrite(&value, sizeof value, 1, results); \\
  }}

{custom_operators}

int main(void) {{
  FILE *given = fopen("given", "rb"), *results = fopen("results", "wb");
  for (int run = 0; run < {runs}; ++run) {{
    {reads}
    if ({name}_run() != 0) return 3;
    {writes}
  }}
  return fclose(results);
}}
"""

# Any function would do, so long as its outputs depend on all of its first input.
CUSTOM_OPERATOR = """
int32_t {function}(const struct snugfit_custom_call *call) {{
  unsigned sum = 0;
  for (int i = 0; i < call->inputs[0].type->size; ++i) sum += ((uint8_t *)call->inputs[0].data)[i];
  for (int k = 0; k < call->output_count; ++k) {{
    for (int i = 0; i < call->outputs[k].type->size; ++i) {{
      ((uint8_t *)call->outputs[k].data)[i] = (sum + (unsigned)i) % 61;
    }}
  }}
  return 0;
}}
"""


def needs(machine):
    """The marks of a test that runs there."""
    return [] if machine in ("host", "portable") else [pytest.mark.needs_core(machine)]


def on_cores(*names, marks=()):
    """As parameters of a test."""
    return [pytest.param(name, marks=[*needs(name), *marks]) for name in names]


def builds(quick=(), exhaustive=()):
    """As parameters of a test, marked with what they need."""
    return [
        pytest.param(
            build,
            marks=[pytest.mark.exhaustive] * (build not in quick)
            + [pytest.mark.needs_clang] * build.startswith("clang")
            + needs(build.split()[1]),
        )
        for build in dict.fromkeys((*quick, *exhaustive))
    ]


class CompilingWithClang:
    """Compiles the library with clang, and leaves the harness and linking to GCC."""

    def compile_plainly(self, source, output, *flags):
        if source.parent == RUNTIME:
            return super().compile_plainly(source, output, *flags)
        command = [*clang_for(self.toolchain, self.tool("gcc")), "-O2", *self.flags]
        subprocess.run([*command, *flags, "-c", source, "-o", output], check=True)
        return output


@cache
def with_clang(kind):
    return type(f"Clang{kind.__name__}", (CompilingWithClang, kind), {})


@cache
def clang_for(toolchain, gcc):
    """Clang, with the C library's headers and the conventions of that GCC."""
    command = [gcc, *toolchain.flags, "-xc", "-M", "-include", "errno.h", "/dev/null"]
    headers = subprocess.check_output(command, text=True).split()
    folder = next(Path(header).parent for header in headers if header.endswith("/errno.h"))
    own = {ARM_GCC: ["-mthumb", "-fshort-enums"], RISCV_GCC: ["--target=riscv32-unknown-elf"]}
    return "clang", f"--target={toolchain.triple}", f"-idirafter{folder}", *own.get(toolchain, [])


def target_of(build):
    compiler, where, *flags = build.split()
    if where == "host":
        # Without sanitizers, which need a package of their own for clang.
        return Host((compiler, *flags), checks=())
    core = target_named(where)
    kind = with_clang(type(core)) if compiler == "clang" else type(core)
    if any(flag.startswith(("-mcpu", "-march")) for flag in flags):
        core = replace(core, flags=())
    return kind(**vars(core) | {"flags": (*core.flags, *flags)})


def cpu_of(build):
    machine = build.split()[1]
    return "portable" if machine == "host" else machine


def seeded_inputs(library, runs=2):
    return make_inputs(library.plan._planned.models[0], runs, {}, np.random.default_rng(0))


def run_built(library, inputs, build, folder):
    """The bytes of all outputs of all runs. `inputs` has the arrays for each run."""
    library.write(folder)
    (folder / "main.c").write_text(_main(library.plan._planned, len(inputs)))
    (folder / "given").write_bytes(b"".join(array.tobytes() for run in inputs for array in run))
    compiler, machine, *flags = build.split()
    sources, program = sorted(folder.glob("*.c")), folder / "program.elf"
    if machine == "host":
        subprocess.run([compiler, *flags, *sources, "-lm", "-o", program], check=True)
        subprocess.run([program], cwd=folder, check=True)
    else:
        core = target_of(build)
        if compiler == "clang":
            sources = [core.compile(source, source.with_suffix(".o")) for source in sources]
        outcome = core.run(core.link(sources, program), timeout=600)
        assert outcome.status == 0, outcome
    return (folder / "results").read_bytes()


def _main(plan, runs):
    interface = interfaces_of(plan)[0]
    return MAIN.format(
        name=interface.name,
        runs=runs,
        reads=" ".join(f"READ({port.field}, {port.macro})" for port in interface.inputs),
        writes=" ".join(f"WRITE({port.field}, {port.macro})" for port in interface.outputs),
        custom_operators="".join(
            CUSTOM_OPERATOR.format(function=function) for function in required_functions(plan)
        ),
    )
