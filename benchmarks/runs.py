"""Running a command on one thread, and keeping what it cost."""

import os
import subprocess
import sys
from pathlib import Path

RESULTS = Path("metrics/benchmark")
VECTORS = "en_core_web_lg"


def run(module: str, arguments: list[str], log: Path) -> dict[str, float]:
    """Returns the CPU time and the peak memory of `python -m module`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{module} {' '.join(arguments)} failed. See {log}.")
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": usage.ru_utime + usage.ru_stime, "bytes": usage.ru_maxrss * unit}
