"""Links the simplest firmware with sections.ld, and runs it on QEMU's Cortex-M55.

Snugfit's own start-up code stands in for that of a board's SDK.
"""

import shutil
import sys
from pathlib import Path

from snugfit.verification.targets import build_and_run

here, out = Path(__file__).resolve().parent, Path(sys.argv[1])
library = out / "sections"
shutil.copy(out / "samples.bin", library)
outcome = build_and_run(
    [here.parent / "simplest/main.c", *library.glob("*.c")],
    library,
    target="cortex-m55",
    flags=[f"-I{here.parent}"],
    sections=(here / "sections.ld").read_text(),
)
print(outcome.output)
sys.exit(outcome.status)
