"""Run each measurement once for a given code, machine and settings, and keep it."""

import functools
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

RESULTS = Path("metrics/benchmark")
# All that a figure may depend on, beside the installed packages and the machine.
CODE = ("benchmarks", "configs", "scripts", "spacy_neuralcls", "project.yml")

Scores = dict[str, Any]


class Run(NamedTuple):
    """The folder that a measurement worked in, and what it found."""

    folder: Path
    scores: Scores


@functools.cache
def code_key() -> str:
    """Hash the code and its weights, the packages' versions and the machine's name."""
    versions = sorted(f"{each.name} {each.version}" for each in distributions())
    digest = hashlib.sha256(repr((versions, sys.version, platform.uname())).encode())
    for root in map(Path, CODE):
        for path in sorted([root, *root.rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(f"{path} {path.stat().st_size}".encode())
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def kept(measure: Callable[..., Scores]) -> Callable[..., Run]:
    """Make `measure(folder, *settings)` run once for these settings and this code.

    The result is called with the settings alone, which are told apart by their `repr`.
    """

    @functools.wraps(measure)
    def find(*settings: Any) -> Run:
        call = f"{measure.__module__}.{measure.__qualname__}{settings!r}"
        name = f"{measure.__name__}-{hashlib.sha256(call.encode()).hexdigest()[:16]}"
        folder = RESULTS / code_key() / name
        result = folder / "result.json"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not result.exists():
                print(f"Measuring {call}", flush=True)
                # What an interrupted run left would be resumed, and cost too little.
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                scores = measure(folder, *settings)
                result.write_text(json.dumps({"call": call, "scores": scores}), "utf-8")
        return Run(folder, json.loads(result.read_text("utf-8"))["scores"])

    return find


def run_module(folder: Path, module: str, *arguments: object) -> Scores:
    """Run `python -m module`, with its log in `folder`, and give its CPU seconds."""
    command, log = [sys.executable, "-m", module, *map(str, arguments)], folder / "log"
    before = os.times()
    with log.open("ab") as output:
        if subprocess.run(command, stdout=output, stderr=output).returncode:
            raise SystemExit(f"{' '.join(command)} failed. See {log}.")
    after = os.times()
    user = after.children_user - before.children_user
    return {"seconds": user + after.children_system - before.children_system}
