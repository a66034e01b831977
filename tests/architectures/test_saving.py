import pickle

import numpy as np
import pytest
import spacy
import srsly

from tests.support.pipelines import pipeline, scores, trained

TEXTS = ["late parcel", "my invoice"]


def test_survives_bytes_and_pickle(encoder, classifier):
    expected = scores(classifier, TEXTS)
    from_bytes = pipeline(encoder).from_bytes(classifier.to_bytes())
    for nlp in (from_bytes, pickle.loads(pickle.dumps(classifier))):
        np.testing.assert_array_equal(scores(nlp, TEXTS), expected)


def test_an_untrained_pipeline_saves_and_says_so(encoder, tmp_path):
    pipeline(encoder).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    with pytest.raises(ValueError, match="initialize"):
        nlp("late parcel")
    assert scores(trained(nlp, 20), TEXTS).argmax(1).tolist() == [0, 1]


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def with_shims(data, change):
    model = srsly.msgpack_loads(data)
    model["shims"] = [[s and change(s) for s in shims] for shims in model["shims"]]
    return srsly.msgpack_dumps(model)


def test_a_damaged_or_foreign_file_is_refused(encoder, classifier, tmp_path):
    classifier.to_disk(tmp_path)
    loading = spacy.load(tmp_path).get_pipe("textcat")
    path = tmp_path / "textcat" / "model"
    whole = path.read_bytes()
    other = trained(pipeline("CNN" if encoder == "MLP" else "MLP"), 1)
    payload = pickle.dumps(RunsCode(str(tmp_path / "ran")))
    for data in (
        b"",
        whole[: len(whole) // 2],
        payload,
        with_shims(whole, lambda _: payload),
        other.get_pipe("textcat").model.to_bytes(),
        with_shims(
            whole,
            lambda s: srsly.msgpack_dumps(srsly.msgpack_loads(s) | {"version": 99}),
        ),
    ):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="Cannot load the weights"):
            loading.from_disk(path.parent, exclude=["vocab"])
    with pytest.raises(ValueError, match="Cannot load the weights"):
        spacy.load(tmp_path)
    assert not (tmp_path / "ran").exists()
