import functools
import shutil

import pytest

from spacy_neuralcls import train
from spacy_neuralcls.messages import silent
from tests.support.topics import topic_rows

NUMBERS = {"billing": 1, "delivery": 2, "account": 3}
# The rows and the options of each model. "worse" takes delivery for billing.
MODELS = {
    "model": (topic_rows(90), {}),
    "worse": (
        [(text, x.replace("delivery", "billing")) for text, x in topic_rows(90)],
        {},
    ),
    "none": (
        topic_rows(120, ["billing", "delivery", "account", "chat"]),
        {"none_label": "chat"},
    ),
    "multi": (topic_rows(90), {"task": "multilabel"}),
    "numbers": ([(t, NUMBERS[x]) for t, x in topic_rows(90)], {"task": "regression"}),
    "reversed": (
        [(t, 4 - NUMBERS[x]) for t, x in topic_rows(90)],
        {"task": "regression"},
    ),
}


@pytest.fixture(scope="session")
def kept_models(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture
def provide(short_runs, kept_models):
    """Puts a model in the test's folder. Each is trained once."""

    @functools.cache
    def copy(name):
        if not (kept_models / name).exists():
            rows, options = MODELS[name]
            train(rows, kept_models / name, progress=False, report=silent, **options)
        return str(shutil.copytree(kept_models / name, name))

    return copy
