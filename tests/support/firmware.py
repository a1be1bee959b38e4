"""Runs a generated library on the host through its header alone, as firmware would."""

import subprocess
from string import Template

STRICT = ("-Wall", "-Wextra", "-Werror", "-Wvla")
COMPILERS = {"c": ("cc", "-std=c99", "-pedantic"), "c++": ("c++", "-std=gnu++17")}

# The standard headers come first because their macros can collide with tensors' names.
MAIN = Template("""
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include "$name.h"

int main(void) {
  static const size_t input_sizes[] = {$input_sizes}, output_sizes[] = {$output_sizes};
  struct ${name}_inputs inputs = ${name}_map_inputs();
  struct ${name}_outputs outputs = ${name}_map_outputs();
  void *in[$input_count], *out[$output_count];
  if (sizeof in != sizeof inputs || sizeof out != sizeof outputs) return 1;
  memcpy(in, &inputs, sizeof in);
  memcpy(out, &outputs, sizeof out);
  ${name}_reset();
  for (int i = 0; i < $input_count; ++i) {
    if (fread(in[i], input_sizes[i], 1, stdin) != 1) return 2;
  }
  if (${name}_run() != 0) return 3;
  for (int i = 0; i < $output_count; ++i) fwrite(out[i], output_sizes[i], 1, stdout);
  return 0;
}
""")


def run_library(folder, name, inputs, output_sizes, language="c"):
    """The bytes of all outputs, from a `main` in that language. Builds beside `folder`."""
    work = folder.with_name(f"{folder.name}-{language}")
    work.mkdir()
    main = MAIN.substitute(
        name=name,
        input_count=len(inputs),
        input_sizes=", ".join(str(array.nbytes) for array in inputs),
        output_count=len(output_sizes),
        output_sizes=", ".join(map(str, output_sizes)),
    )
    compiler = COMPILERS[language]
    _run([*COMPILERS["c"], *STRICT, "-c", *folder.glob("*.c")], work)
    _run(
        [*compiler, *STRICT, f"-I{folder}", "-x", language, "-c", "-", "-o_.o"], work, main.encode()
    )
    _run([compiler[0], *work.glob("*.o"), "-lm", "-o", "firmware"], work)
    return _run([work / "firmware"], work, b"".join(array.tobytes() for array in inputs))


def _run(command, folder, standard_input=b""):
    result = subprocess.run(command, cwd=folder, input=standard_input, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout
