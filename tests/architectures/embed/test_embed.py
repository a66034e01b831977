"""Words, subwords and pretrained vectors, as `Embed` reads them from Docs."""

import shutil

import numpy as np
import pytest
import spacy
from spacy.cli.init_pipeline import init_vectors_cli
from spacy.tokens import Doc
from spacy.training.initialize import load_vectors_into_model
from spacy.vectors import Vectors
from typer import Typer
from typer.testing import CliRunner

from tests.support.pipelines import arch, labelled, pipeline, scores, trained, update

VECTORS = {
    "parcel": "1 0 0",
    "invoice": "0 1 0",
    "password": "0 0 1",
    # These occur in no training text, and are spelt like nothing in them.
    "box": "0.9 0.1 0",
    "bill": "0 0.8 0.1",
    "login": "0.1 0 0.9",
}


def layer(vocab, **settings):
    model = spacy.registry.resolve({"model": arch("Embed", **settings)})["model"]
    return model.initialize(X=[Doc(vocab, ["x"])])


def with_vectors(nlp):
    for word, vector in VECTORS.items():
        nlp.vocab.set_vector(word, np.array(vector.split(), dtype="float32"))
    return nlp


def test_a_step_changes_only_the_rows_that_it_touched():
    nlp = trained(pipeline("MLP", embed=arch("Embed", learned_width=4)), 3)
    table = nlp.get_pipe("textcat").model.get_ref("embed").shims[0].module.table
    before = table.detach().clone()
    update(nlp, labelled(nlp, ["abcd"] * 20))
    # The word, four 3-grams and three 4-grams of <abcd>, and four for its form.
    assert (table != before).any(1).sum() == 1 + 4 + 3 + 4


@pytest.mark.parametrize(
    "words",
    [
        ("unfriendly", "unfriendliest", "parcel"),
        ("доставка", "доставками", "пароль"),
        ("配達状況確認", "配達状況照会", "請求書"),
    ],
)
def test_words_that_share_letters_start_out_alike(words):
    vocab = spacy.blank("xx").vocab
    [rows] = layer(vocab, learned_width=2000, rows=3000).predict([Doc(vocab, words)])
    assert rows[0] @ rows[1] > max(0, rows[0] @ rows[2])


def test_word_pairs_look_one_word_back_within_a_text():
    nlp = spacy.blank("en")
    docs = list(nlp.pipe(["not good", "", "good", "very good", "so NOT good", "good"]))
    for word_pairs, groups in ((False, [0, 0, 0, 0, 0]), (True, [0, 1, 2, 0, 1])):
        rows = layer(nlp.vocab, word_pairs=word_pairs).predict(docs)
        last = [each[-1].tobytes() for each in rows if len(each)]
        assert [last.index(row) for row in last] == groups


def test_a_vector_is_found_by_its_word_and_then_in_lower_case():
    nlp = with_vectors(spacy.blank("en"))
    nlp.vocab.set_vector("Bill", np.array([0, 0, -7], dtype="float32"))
    [rows] = layer(nlp.vocab).predict([nlp("parcel PARCEL Bill unknown")])
    expected = [[1, 0, 0], [1, 0, 0], [0, 0, -1], [0, 0, 0]]
    np.testing.assert_allclose(rows[:, :3] / rows[0, 0], expected, atol=1e-6)


def test_vectors_can_be_left_out():
    vocab = with_vectors(spacy.blank("en")).vocab
    assert layer(vocab, learned_width=5).get_dim("nO") == 8
    assert (
        layer(vocab, learned_width=5, include_static_vectors=False).get_dim("nO") == 5
    )


def test_floret_vectors_cover_every_word():
    nlp = spacy.blank("en")
    table = np.random.default_rng(0).normal(size=(50, 3)).astype("float32")
    nlp.vocab.vectors = Vectors(data=table, mode="floret", minn=2, maxn=3, hash_count=2)
    doc = nlp("unheard")
    [[row]] = layer(nlp.vocab).predict([doc])
    assert np.corrcoef(row[:3], doc[0].vector)[0, 1] == pytest.approx(1)


def test_docs_without_the_trained_vectors_are_refused():
    model = layer(with_vectors(spacy.blank("en")).vocab)
    with pytest.raises(ValueError, match=r"width 3.*none"):
        model.predict([spacy.blank("en")("parcel")])


@pytest.fixture(scope="module")
def vector_folders(tmp_path_factory):
    """What `spacy init vectors` makes of word2vec's format, and of GloVe's."""
    root, app = tmp_path_factory.mktemp("vectors"), Typer()
    app.command()(init_vectors_cli)
    source, folders = root / "vectors.txt", [root / "word2vec", root / "glove"]
    for folder, header in zip(folders, ["6 3\n", ""], strict=True):
        source.write_text(header + "".join(f"{w} {v}\n" for w, v in VECTORS.items()))
        assert CliRunner().invoke(app, ["xx", str(source), str(folder)]).exit_code == 0
    source.unlink()
    return folders


def test_both_formats_of_vectors_give_the_same_table(vector_folders):
    expected = np.array([vector.split() for vector in VECTORS.values()], "f")
    for folder in vector_folders:
        vocab = spacy.load(folder).vocab
        np.testing.assert_array_equal([vocab[w].vector for w in VECTORS], expected)


def test_a_users_vectors_carry_to_unseen_words_and_travel(
    encoder, vector_folders, tmp_path
):
    if encoder == "CharCNN":
        pytest.skip("it can learn these labels from spelling, with no vectors")
    folder = shutil.copytree(vector_folders[0], tmp_path / "vectors")
    embed = arch("Embed", learned_width=4, rows=500, learn_rate_scale=0.0)
    nlp = pipeline(encoder, embed=embed)
    load_vectors_into_model(nlp, folder)
    trained(nlp, 40).to_disk(tmp_path / "model")

    shutil.rmtree(folder)
    moved = spacy.load((tmp_path / "model").rename(tmp_path / "elsewhere"))
    found = scores(moved, ["my box", "my bill", "my login"])
    assert found.argmax(1).tolist() == [0, 1, 2]
