"""Running a command on one thread, and keeping what it cost."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

RESULTS = Path("metrics/benchmark")
VECTORS = "en_core_web_lg"


def run(module: str, arguments: list[str], log: Path) -> dict[str, float]:
    """Returns the CPU time and the peak memory of `python -m module`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        # A child's peak starts at its parent's size, so a small process goes between.
        result = subprocess.run(
            [sys.executable, "-m", __name__, module, *arguments],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            stderr=output,
        )
    if result.returncode:
        raise SystemExit(f"{module} {' '.join(arguments)} failed. See {log}.")
    return json.loads(result.stdout)


def _measure(command: list[str]) -> dict[str, float]:
    subprocess.run([sys.executable, "-m", *command], stdout=sys.stderr, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": usage.ru_utime + usage.ru_stime, "bytes": usage.ru_maxrss * unit}


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1:])))
