import numpy as np
import pytest
import spacy
from spacy.vectors import Vectors

from spacy_neuralcls.architectures.embed.own_vectors import (
    copy_vectors,
    create_drop_vectors,
    look_up,
)
from tests.support import pipelines
from tests.support.pipelines import arch

# The commonest word comes first, but its row does not.
ROWS = {"the": 3, "The": 3, "of": 0, "rare": 2, "rarest": 1}


def keys(words):
    return np.array([*map(spacy.strings.get_string_id, words)], np.uint64)


@pytest.mark.parametrize(
    ("limit", "needed", "kept"),
    [
        (2, [], ["the", "The", "of"]),
        (2, ["rarest", "unknown"], ["the", "The", "rarest"]),
        (1, ["rare", "of", "rare"], ["rare"]),
        (None, [], [*ROWS]),
    ],
)
def test_keeps_the_needed_vectors_and_then_the_commonest(limit, needed, kept):
    vectors = Vectors(data=np.eye(4, dtype="f"))
    for word, row in ROWS.items():
        vectors.add(word, row=row)
    own = copy_vectors(vectors, limit, keys(needed))
    found = look_up(own, keys(ROWS), keys(map(str.lower, ROWS)))
    expected = [127 * np.eye(4)[row] * (word in kept) for word, row in ROWS.items()]
    np.testing.assert_array_equal(found, expected)
    assert look_up(own, keys(["THE"]), keys(["the"])).any() == ("the" in kept)


@pytest.mark.parametrize("mode", ["default", "floret"])
def test_the_vocabs_vectors_are_dropped_only_if_they_were_copied(mode):
    nlp, table = spacy.blank("en"), np.random.default_rng(0).random((9, 4), "f")
    if mode == "floret":
        nlp.vocab.vectors = Vectors(data=table, mode=mode, minn=2, maxn=3)
    else:
        nlp.vocab.vectors = Vectors(data=table[:3], keys=[*pipelines.CUES])
    model = {"embed": arch("Embed", 2, rows=99), "encode": {"width": 8}}
    nlp.add_pipe("neural_textcat", config={"model": model})
    expected = pipelines.scores(pipelines.trained(nlp, 2), ["my parcel"])
    create_drop_vectors()(nlp)
    assert bool(len(nlp.vocab.vectors)) == (mode == "floret")
    np.testing.assert_array_equal(pipelines.scores(nlp, ["my parcel"]), expected)


@pytest.mark.parametrize(
    "embed",
    [
        arch("Embed", rows=99),
        {
            "@architectures": "spacy.MultiHashEmbed.v2",
            "width": 8,
            "attrs": ["ORTH"],
            "rows": [99],
            "include_static_vectors": True,
        },
    ],
    ids=["ours", "stock"],
)
def test_vectors_that_another_network_reads_are_kept(embed):
    nlp = pipelines.pipeline("MLP", "tagger", embed=embed)
    nlp.vocab.set_vector("parcel", np.ones(4, "f"))
    nlp.add_pipe("neural_textcat")
    create_drop_vectors()(pipelines.trained(nlp, 1))
    assert nlp.vocab["parcel"].has_vector
