"""Pipelines in new interpreters, which import spaCy and never this package."""

import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.support.pipelines import (
    ENCODERS,
    blank,
    examples,
    pipeline,
    scores,
    trained,
    write_corpus,
)

CONFIGS = Path(__file__).parents[2] / "configs"
TEXTS = ["late parcel", "", "my invoice " * 2000, "new password"]

PREDICT = """
import json, multiprocessing, sys
import spacy, torch

texts, folder, *methods = sys.argv[1:]
torch.set_num_threads(2)
nlp = spacy.load(folder)

def show(n_process):
    docs = nlp.pipe(json.loads(texts), n_process=n_process, batch_size=2)
    print(json.dumps([list(doc.cats.values()) for doc in docs]), flush=True)

show(1)
for method in methods:
    multiprocessing.set_start_method(method, force=True)
    show(2)
"""

TRAIN = """
import contextlib, io, json, sys
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

corpus, *configs = sys.argv[1:]
overrides = {"paths.train": corpus, "paths.dev": corpus, "training.max_steps": 3}
overrides["nlp.lang"] = "xx"
for config in configs:
    with contextlib.redirect_stdout(io.StringIO()):
        nlp, _ = train(init_nlp(load_config(config, overrides)), stdout=sys.stdout)
    print(json.dumps(list(nlp("late parcel").cats.items())))
"""


def python(script, *args, **env):
    result = subprocess.run(
        [sys.executable, "-c", script, *map(str, args)],
        env=os.environ | env,
        capture_output=True,
        text=True,
        # Ends a hang; this is no test of speed.
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_workers_agree_with_a_parent_that_used_two_threads(tmp_path):
    # One pipeline holds every encoder, each with its own labels, to start up once.
    together, expected = blank("TreeLSTM"), []
    for encoder in ENCODERS:
        nlp = pipeline(encoder)
        cues = {"parcel": f"{encoder}0", "invoice": f"{encoder}1"}
        trained(nlp, 5, data=examples(nlp, cues=cues))
        together.add_pipe("textcat", encoder, source=nlp)
        expected.append(scores(nlp, TEXTS))
    together.to_disk(tmp_path)
    methods = {"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}
    serial, *by_method = python(
        PREDICT, json.dumps(TEXTS), tmp_path, *sorted(methods), OMP_NUM_THREADS="2"
    )
    np.testing.assert_allclose(serial, np.hstack(expected), atol=1e-5)
    np.testing.assert_allclose(by_method, [serial] * len(methods), atol=1e-5)


def test_the_hash_seed_changes_no_label_or_score(tmp_path):
    corpus = write_corpus(tmp_path / "train.spacy")
    configs = [CONFIGS / f"textcat_{encoder.lower()}.cfg" for encoder in ENCODERS]
    first, second = (
        python(TRAIN, corpus, *configs, PYTHONHASHSEED=seed, OMP_NUM_THREADS="1")
        for seed in "12"
    )
    assert len(first) == len(ENCODERS)
    assert first == second
