"""Running a command on one thread, and keeping what it cost."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

RESULTS = Path("metrics/benchmark")
VECTORS = "en_core_web_lg"

Scores = dict[str, Any]


def run(module: str, arguments: list[str], log: Path) -> dict[str, float]:
    """Returns the CPU time and the peak memory of `python -m module`."""
    return run_command([sys.executable, "-m", module, *arguments], log)


def run_command(command: list[str], log: Path) -> dict[str, float]:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        # A child's peak starts at its parent's size, so a small process goes between.
        result = subprocess.run(
            [sys.executable, "-m", __name__, *command],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            stderr=output,
        )
    if result.returncode:
        raise SystemExit(f"{' '.join(command)} failed. See {log}.")
    return json.loads(result.stdout)


def cached(name: str, measure: Callable[[], Scores]) -> Scores:
    """The result kept under `name`. If there is none, it is measured now."""
    path = RESULTS / f"{name}.json"
    if not path.exists():
        RESULTS.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()), "utf-8")
    return json.loads(path.read_text("utf-8"))


def model_path(name: str, model: str) -> Path:
    """Where `benchmarks.defaults` keeps what `neuralcls train` made."""
    return Path("training", f"{name}_default_{model}")


def corpus(name: str, split: str) -> Path:
    path = Path("corpus", name, f"{split}.spacy")
    if not path.exists():
        run("scripts.prepare", [name], RESULTS / "convert.log")
    return path


def train_config(
    config: str | Path,
    data: Path,
    folder: Path,
    *options: str,
    suffix: str = "spacy",
    keep_last: bool = False,
) -> Scores:
    """`spacy train` on the splits in `data`. Returns the cost and the dev scores."""
    command = ["train", str(config), "--output", str(folder), *options]
    for split in ("train", "dev"):
        command += [f"--paths.{split}", str(data / f"{split}.{suffix}")]
    start = time.time()
    cost = run("spacy", command, RESULTS / f"{folder.name}.log")
    meta = folder / "model-best" / "meta.json"
    share = (meta.stat().st_mtime - start) / (time.time() - start)
    if not keep_last:
        shutil.rmtree(folder / "model-last")
    dev = json.loads(meta.read_text("utf-8"))["performance"]
    return cost | {"dev": dev, "seconds_to_best": share * cost["seconds"]}


def _measure(command: list[str]) -> dict[str, float]:
    subprocess.run(command, stdout=sys.stderr, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": usage.ru_utime + usage.ru_stime, "bytes": usage.ru_maxrss * unit}


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1:])))
