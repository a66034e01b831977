import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.embed.char_cnn import build_char_cnn
from spacy_neuralcls.architectures.embed.layer import embed_v1
from spacy_neuralcls.architectures.encoders.builders import cnn_v1
from tests.support.pipelines import arch, pipeline, trained


@pytest.fixture(scope="module")
def vocab():
    return spacy.blank("xx").vocab


def test_alone_it_tags_unseen_words_by_their_endings():
    nlp = pipeline("MLP", "tagger", embed=arch("CharCNN", width=16, char_width=8))
    stems = ["walk", "jump", "call", "pass", "mix", "open", "work", "play"]
    tags = {"ing": "gerund", "ed": "past", "er": "noun"}
    data = [
        Example.from_dict(nlp.make_doc(stem + ending), {"tags": [tag]})
        for stem in stems
        for ending, tag in tags.items()
    ]
    trained(nlp, 30, data=data)
    assert [nlp(f"zoom{ending}")[0].tag_ for ending in tags] == [*tags.values()]


def test_each_distinct_word_is_spelt_once(vocab):
    model = build_char_cnn().initialize()
    seen = []
    filters = torch_shim(model).module.filters
    filters.register_forward_hook(lambda _, args, __: seen.append(sorted(args[1])))
    docs = [Doc(vocab, ["to", "be", "or", "not", "to"]), Doc(vocab, ["be"] * 50)]
    first, second = model.predict(docs)
    # With a mark at each end.
    assert seen == [[4, 4, 4, 5]]
    np.testing.assert_array_equal(second, first[[1] * 50])


def test_case_script_and_both_ends_of_a_long_word_count(vocab):
    long = "x" * 200_000
    words = ["May", "may", "北京", "東京", "🙂", long, f"a{long}", f"{long}a"]
    (rows,) = build_char_cnn().initialize().predict([Doc(vocab, words)])
    assert len(np.unique(rows.round(4), axis=0)) == len(words)


def test_follows_the_embedding_that_it_is_beside(vocab):
    embed = embed_v1(learned_width=5, rows=50)
    model = build_char_cnn(beside=embed, width=8).initialize()
    docs = [Doc(vocab, ["late", "parcel"])]
    (rows,) = model.predict(docs)
    assert rows.shape == (2, model.get_dim("nO")) == (2, 13)
    np.testing.assert_array_equal(rows[:, :5], embed.predict(docs)[0])


@pytest.mark.parametrize(
    "settings",
    [{"filter_widths": []}, {"width": 3}, {"rows": 0}, {"beside": cnn_v1()}],
)
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        build_char_cnn(**settings)
