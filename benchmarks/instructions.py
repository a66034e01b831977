"""Count the kernels' instructions under qemu, which cannot time them.

It needs x86-64, and the packages that .ci/run installs.
"""

import os
import runpy
import subprocess
import tempfile
from pathlib import Path

from .report import write_table

BUILD = runpy.run_path("setup.py")
# For each processor: its name in the table, its compiler, and its sets of kernels.
PROCESSORS = {
    "x86_64": ("x86-64", "cc", ("avx2", "portable")),
    "aarch64": ("ARM", "aarch64-linux-gnu-gcc", ("neon_dot", "neon", "portable")),
}
COUNT = 16


def build(compiler: str, program: Path) -> None:
    native = Path(BUILD["NATIVE"])
    sources = [Path(__file__).with_suffix(".c"), *native.glob("kernels*.c")]
    flags = [*BUILD["FLAGS"], "-static", f"-I{native}"]
    subprocess.run([compiler, *flags, *sources, "-o", program], check=True)


def count_instructions(program: Path, kernels: str, tokens: int, words: int) -> int:
    """Trace the program, which is named for its processor, a line an instruction."""
    # The setting was renamed in qemu 8.1.
    stepping = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
    emulator = [f"qemu-{program.name}", "-cpu", "max", "-d", "exec,nochain"]
    trace = subprocess.run(
        [*emulator, str(program), kernels, str(tokens), str(words)],
        env=os.environ | stepping,
        capture_output=True,
        check=True,
    ).stderr
    return trace.count(b"Trace ")


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for processor, (title, compiler, sets) in PROCESSORS.items():
            build(compiler, program := Path(folder, processor))
            for kernels in sets:
                # The differences leave out the program's start and a text's first step.
                base, *longer = (
                    count_instructions(program, kernels, *sizes)
                    for sizes in [(1, 0), (1 + COUNT, 0), (1, COUNT)]
                )
                counts = (f"{(total - base) / COUNT:,.0f}" for total in longer)
                rows.append([f"`{kernels}` on {title}", *counts])
    header = ["Instructions", "A token", "A new word"]
    write_table("instructions", header, rows)
