"""The recipe as users get it: no test here shortens it or narrows its networks."""

from pathlib import Path

import pandas as pd

from spacy_neuralcls import evaluate, train
from spacy_neuralcls.messages import silent
from spacy_neuralcls.training.config import initialize_block
from spacy_neuralcls.training.options import TrainingOptions
from spacy_neuralcls.training.plan import make_plan
from tests.support.topics import topic_rows

DEMO = Path(__file__).parents[2] / "assets" / "demo"


def test_a_data_frame_trains_an_accurate_model_and_writes_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    path, nlp, _ = train(pd.read_csv(DEMO / "train.csv"), progress=False, report=silent)
    test = pd.read_csv(DEMO / "test.csv")
    result = evaluate(nlp, test, report=silent)
    assert result.scores["cats_accuracy"] > 0.7
    # The n-grams alone come close to that, so see that the network learned too.
    pipe = nlp.get_pipe("neural_textcat")
    network, *_ = pipe.member_logits([*map(nlp.make_doc, test["text"])])
    assert (test["label"] == [pipe.labels[i] for i in network.argmax(1)]).mean() > 0.7
    assert result.scores["cats_ece"] < 0.15
    assert path is None
    assert not [*tmp_path.iterdir()]


def test_only_short_texts_start_from_a_solved_last_layer():
    for repeats, is_solved in [(1, True), (20, False)]:
        rows = [(f"{text} " * repeats, label) for text, label in topic_rows(30)]
        config = make_plan(rows, TrainingOptions(), silent).config()
        assert initialize_block(config).get("solve_output", False) == is_solved


def test_very_few_rows_have_more_folds():
    assert len(make_plan(topic_rows(30), TrainingOptions(), silent).folds) == 5
