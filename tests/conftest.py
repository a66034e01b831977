import functools
import gc
import os
from dataclasses import replace
from unittest import mock

import catalogue
import pytest
import torch
from spacy.lang.en import English
from spacy.language import BaseDefaults
from srsly.msgpack import msgpack_decoders, msgpack_encoders

from spacy_neuralcls.architectures.base import stored
from spacy_neuralcls.architectures.engine.token_rules import default_rules
from spacy_neuralcls.distillation.teachers import fitting

# The recipe binds `archs.layer` on import, which must come before any test patches it.
from spacy_neuralcls.training import archs, recipe, schedule, splits  # noqa: F401
from tests.support import pipelines, topics

# These keep all of a language's special cases.
TOKENIZING_TESTS = (
    "test_default_recipe.py",
    "test_export.py",
    "test_pipeline.py",
    "test_text_forms.py",
    "test_tokenizer.py",
)

# Tiny models gain nothing from threads, and lose much when the cores are busy.
torch.set_num_threads(1)
# xdist's workers and the tests' own processes start with these.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# glibc would hand each large array's pages back, and fault them in again for the next.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**30))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**30))

# Each pipeline searches all entry points, and each msgpack call all registered
# functions. What they find stays the same.
_entry_points = catalogue.Registry._get_entry_points
catalogue.Registry._get_entry_points = functools.cache(_entry_points)
for _registry in (msgpack_encoders, msgpack_decoders):
    _registry.get_all = functools.cache(_registry.get_all)


def pytest_collection_finish():
    # Otherwise each full collection walks the million objects of the libraries.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="module", autouse=True)
def _few_special_cases(request):
    """Loading all of them for each new tokenizer is slower than most tests."""
    if request.path.name in TOKENIZING_TESTS or request.path.parent.name == "runtime":
        yield
        return
    cases = English.Defaults.tokenizer_exceptions
    few = {text: cases[text] for text in (" ", "\n", "\t", "'s", "don't", "e.g.", ":)")}
    with (
        mock.patch.object(English.Defaults, "tokenizer_exceptions", few),
        mock.patch.object(BaseDefaults, "tokenizer_exceptions", few),
    ):
        default_rules.cache_clear()
        yield
    default_rules.cache_clear()


@pytest.fixture(params=pipelines.ENCODERS)
def encoder(request):
    return request.param


@functools.cache
def _classifier(encoder):
    return pipelines.trained(pipelines.pipeline(encoder))


@pytest.fixture
def classifier(encoder):
    """A trained textcat pipeline, shared between tests: do not change it."""
    return _classifier(encoder)


@pytest.fixture(scope="session")
def small_base(tmp_path_factory):
    """The shipped base with a lexicon of few words, which is quick to copy."""
    base = stored.load_base(stored.shipped_base("en"))
    wanted = {*base.words[:1000], *pipelines.CUES, *pipelines.FILLERS}.union(
        *topics.TOPICS.values()
    )
    rows = [i for i, word in enumerate(base.words) if word in wanted]
    path = tmp_path_factory.mktemp("base") / "en.npz"
    words = [base.words[i] for i in rows]
    replace(base, words=words, lexicon=base.lexicon[rows]).save(path)
    return path


@pytest.fixture
def few_words(monkeypatch, small_base):
    """English networks start from `small_base`."""
    monkeypatch.setattr(stored, "SHIPPED", small_base.parent)


@pytest.fixture
def short_runs(monkeypatch, tmp_path, few_words):
    """Small networks and few steps, in an empty folder.

    Rows are held out however few they are, unless a test asks for `folds`.
    test_default_recipe.py guards the real sizes.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(schedule, "STEPS_FACTOR", 20)
    monkeypatch.setattr(schedule, "NARROW_STEPS_FACTOR", 20)
    monkeypatch.setattr(schedule, "NARROW_LABELS_FACTOR", 0)
    monkeypatch.setattr(schedule, "FEW_ROWS", 0)
    monkeypatch.setattr(fitting, "FROZEN_ROWS", 0)
    monkeypatch.setattr(schedule, "EVALUATIONS", 2)
    monkeypatch.setattr(splits, "TINY_FOLDS", splits.FOLDS)
    layer = archs.layer

    def small(name, **settings):
        sizes = {"Embed": {"rows": 500}, "Classifier": {}, "Tok2Vec": {}}
        return layer(name, **settings | sizes.get(name, {"width": 24}))

    monkeypatch.setattr(archs, "layer", small)


@pytest.fixture
def folds(short_runs, monkeypatch):
    """Few rows are cross-validated, and their teacher is frozen, as for users."""
    monkeypatch.setattr(schedule, "FEW_ROWS", 1000)
    monkeypatch.setattr(fitting, "FROZEN_ROWS", 1000)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    # Importing transformers takes seconds, which most tests need not wait for.
    from tests.support.tiny_transformers import save_encoder

    return save_encoder(tmp_path_factory.mktemp("encoder"))
