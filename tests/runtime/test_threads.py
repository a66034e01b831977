"""Threads that share an engine. On free-threaded Python, nothing makes them wait."""

import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from spacy_neuralcls.runtime.engine import Engine
from spacy_neuralcls.runtime.native.programs import compile_pattern
from tests.runtime import random_models as made

# A backreference is left to `re`, so the C code calls back into Python.
REPEATED = r"^(\w)\1+$"
RULES = replace(made.RULES, patterns={**made.RULES.patterns, "token": REPEATED})


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading"
)
def test_the_engine_leaves_the_gil_off():
    program = "import spacy_neuralcls.runtime.native._backend, sys\n"
    program += "sys.exit(sys._is_gil_enabled())"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("seed", range(2))
def test_threads_get_the_answers_of_one_thread(seed):
    assert compile_pattern(REPEATED) is None
    model = made.classifier(np.random.default_rng(seed), True, 3)
    alone, shared = (
        Engine(RULES, made.SYMBOLS, *model, normalizes=True) for _ in range(2)
    )
    # Short calls, so that threads often take and return workspaces at once.
    texts = made.texts(seed, 40)

    def answers(engine):
        return [
            (np.hstack(engine.run_texts([text])).tolist(), engine.spans(text))
            for text in texts
        ]

    expected = answers(alone)
    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(answers, [shared] * 24)] == [expected] * 24
