"""`embed`, `transform` and `TextEmbedder`: a vector for each text."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.metrics import adjusted_rand_score

from spacy_neuralcls import TextClassifier, TextEmbedder, load
from spacy_neuralcls.architectures.bridge.prediction import predict_rows
from spacy_neuralcls.architectures.classifier import Classifier
from tests.support.topics import topic_rows

TEXTS, LABELS = map(list, zip(*topic_rows(60), strict=True))


def test_every_network_gives_what_its_last_layer_reads_in_torch(classifier):
    model, texts = load(classifier), ["my parcel is late", "invoice"]
    network = Classifier(model.pipe.model)
    docs = network.read([*classifier.pipe(texts)])
    states = torch.as_tensor(predict_rows(network.embed, network.encode, docs))
    vectors = model.embed([*texts, " "])
    expected = torch.nn.functional.normalize(states)
    np.testing.assert_allclose(vectors[:2], expected, atol=1e-3)
    assert not vectors[2].any()
    assert model.embed([]).shape == (0, vectors.shape[1])


def test_the_estimator_its_file_and_its_pipeline_agree(short_runs):
    frame = pd.DataFrame({"body": TEXTS})
    columns = make_column_transformer((TextClassifier(), "body"))
    vectors = columns.set_output(transform="pandas").fit_transform(frame, LABELS)
    assert vectors.columns[1] == "textclassifier__textclassifier1"
    fitted = columns.named_transformers_["textclassifier"]
    fitted.save("saved")
    fitted.nlp_.add_pipe("sentencizer")
    for model in (load("saved/model.ncls"), load(fitted.nlp_)):
        np.testing.assert_allclose(model.embed(TEXTS), vectors, atol=1e-6)


@pytest.mark.parametrize("column", ["body", ["body"]])
def test_the_base_alone_takes_a_column_or_a_frame_and_finds_the_topics(column):
    frame = pd.DataFrame({"body": [*TEXTS, None], "size": 1.0}, index=range(5, 66))
    columns = make_column_transformer((TextEmbedder(), column), remainder="passthrough")
    found = columns.set_output(transform="pandas").fit_transform(frame)
    assert [*found.columns] == [*columns.get_feature_names_out()]
    assert [*found.index] == [*frame.index]
    assert found.equals(pickle.loads(pickle.dumps(columns)).transform(frame))
    vectors = found.to_numpy()[:, :-1]
    assert not vectors[-1].any()
    clusters = KMeans(3, n_init=5, random_state=0).fit_predict(vectors[:-1])
    assert adjusted_rand_score(LABELS, clusters) > 0.7


def test_the_embedder_needs_no_fit_but_keeps_to_the_columns_of_one():
    assert len(TextEmbedder().transform(["a text"])) == 1
    fitted = TextEmbedder().fit(pd.DataFrame({"body": TEXTS}))
    with pytest.raises(ValueError, match="fit had 'body'"):
        fitted.transform(pd.DataFrame({"title": TEXTS}))
