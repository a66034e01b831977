import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import srsly
from thinc.api import SGD, Adam

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.components.language_model import pipe as neural_lm
from tests.support.language_models import (
    LINES,
    as_examples,
    fitted,
    shared,
    surprisals,
    untrained,
)
from tests.support.pipelines import update

TEXTS = ["the cat gets fed", "the quokka has wheels"]


def suggested(nlp, text, count=1000):
    return dict(nlp.get_pipe("neural_lm").suggest(nlp.make_doc(text), count))


def table(nlp):
    return nlp.get_pipe("neural_lm").model.get_param("E").copy()


@pytest.mark.parametrize("seed", range(3))
def test_what_is_learned_of_the_cat_carries_over_to_the_dog(seed):
    assert not any("dog gets" in line for line in LINES)
    sizes = {"embed_width": 96, "width": 256}
    nlp = fitted(60, seed=seed, model=sizes, optimizer=Adam(0.005, L2=0.3))
    assert list(suggested(nlp, "the dog gets", 1)) == ["fed"]
    assert list(suggested(nlp, "the van gets", 1)) == ["washed"]


def test_surprisal_suggestions_and_the_end_make_one_distribution():
    nlp = shared()
    chances = suggested(nlp, "the dog")
    assert list(chances.values()) == sorted(chances.values(), reverse=True)
    assert set(chances) == set(" ".join(LINES[:-1]).split())
    for word, chance in chances.items():
        assert 2 ** -nlp(f"the dog {word}")[2]._.surprisal == pytest.approx(
            chance, rel=1e-3
        )
    doc = nlp("the dog")
    end = 3 * math.log2(doc._.perplexity) - sum(t._.surprisal for t in doc)
    unknown = nlp("the dog yawns")[2]._.surprisal
    assert sum(chances.values()) + 2**-end + 2**-unknown == pytest.approx(1, abs=1e-5)


def test_unknown_words_case_and_whitespace():
    nlp = shared()
    expected = surprisals(nlp, ["the zebra likes Anna"])
    assert surprisals(nlp, ["THE quokka Likes anna"]) == pytest.approx(expected)
    spaced = surprisals(nlp, ["the zebra\n\nlikes Anna"])
    assert spaced == pytest.approx([*expected[:2], 0, *expected[2:]])
    doc = nlp("the van likes Anna")
    assert dict(nlp.get_pipe("neural_lm").suggest(doc[:2], 3)) == suggested(
        nlp, "the van", 3
    )


def test_the_vocabulary_follows_its_settings():
    def words(**settings):
        lines = ["b a B", "c a B B", "c d"]
        return fitted(0, lines=lines, **settings).get_pipe("neural_lm").words

    assert words() == ("B", "a", "c")
    assert words(min_count=1) == ("B", "a", "c", "d")
    assert words(max_words=1) == ("B",)
    with pytest.raises(ValueError, match="min_count"):
        words(min_count=5)


def test_only_the_context_counts():
    nlp = fitted(3, model={"context_size": 2})
    assert suggested(nlp, "van the cat") == suggested(nlp, "dog the cat")
    assert suggested(nlp, "the van cat") != suggested(nlp, "the dog cat")


def test_the_score_and_the_loss_are_over_words_and_ends():
    nlp = fitted(3)
    data = as_examples(nlp, ["the cat", "", "a van has wheels"])
    short, _, long = nlp.pipe(example.text for example in data)
    expected = (short._.perplexity**3 * long._.perplexity**5) ** (1 / 8)
    scores = nlp.evaluate(data)
    assert scores["lm_perplexity"] == pytest.approx(expected)
    assert scores["lm_score"] == pytest.approx(1 / expected)
    assert scores["lm_unknown"] == pytest.approx(1 / 6)
    assert update(nlp, data)["neural_lm"] == pytest.approx(math.log(expected), rel=1e-5)


def test_empty_texts_and_neighbours_change_nothing():
    nlp = fitted(3)
    texts = [TEXTS[0], "", " ", "the van " * 150, TEXTS[1], ""]
    alone = [value for text in texts for value in surprisals(nlp, [text])]
    assert surprisals(nlp, texts) == pytest.approx(alone, abs=1e-5)
    assert [doc._.perplexity for doc in nlp.pipe(["", " "])] == [None, None]
    assert nlp.evaluate(as_examples(nlp, ["", ""]))["lm_score"] is None
    assert update(nlp, as_examples(nlp, ["", " "])) == {"neural_lm": 0}
    assert surprisals(nlp, texts) == pytest.approx(alone, abs=1e-5)
    assert 0 < update(nlp, as_examples(nlp, texts))["neural_lm"] < math.inf


def test_a_long_text_goes_through_whole_in_small_parts():
    nlp = fitted(1, lines=[*LINES, "x" * 200_000])
    sizes = []
    module = torch_shim(nlp.get_pipe("neural_lm").model).module
    module.register_forward_hook(lambda _, __, rows: sizes.append(len(rows)))
    doc = spacy.tokens.Doc(nlp.vocab, TEXTS[0].split() * 25_000)
    update(nlp, [spacy.training.Example(doc, doc)])
    assert nlp(doc)[-1]._.surprisal == pytest.approx(doc[7]._.surprisal, abs=1e-5)
    assert sum(sizes) == 2 * 100_001
    assert max(sizes) == neural_lm.PART_TOKENS


def test_parts_give_the_gradient_of_the_whole(monkeypatch):
    whole = table(fitted(2, optimizer=SGD(0.5), drop=0.0))
    monkeypatch.setattr(neural_lm, "PART_TOKENS", 7)
    parts = table(fitted(2, optimizer=SGD(0.5), drop=0.0))
    np.testing.assert_allclose(parts, whole, atol=1e-6)


def test_clipping_is_over_all_the_weights():
    nlp = fitted(0)
    module = torch_shim(nlp.get_pipe("neural_lm").model).module

    def weights():
        arrays = [table(nlp), *(p.detach().numpy() for p in module.parameters())]
        return np.concatenate([array.ravel() for array in arrays])

    before = weights()
    update(nlp, as_examples(nlp), optimizer=SGD(1.0, grad_clip=0.01))
    assert np.linalg.norm(weights() - before) == pytest.approx(0.01, rel=1e-2)


def test_the_seed_dropout_and_averaging_take_effect():
    optimizer = Adam(0.03, use_averages=True)
    nlp = fitted(3, optimizer=optimizer)
    expected = surprisals(nlp, TEXTS)
    assert surprisals(fitted(3), TEXTS) == expected
    assert surprisals(fitted(3, seed=1), TEXTS) != pytest.approx(expected)
    assert surprisals(fitted(3, drop=0.0), TEXTS) != pytest.approx(expected)
    with nlp.use_params(optimizer.averages):
        assert surprisals(nlp, TEXTS) != pytest.approx(expected)
    assert surprisals(nlp, TEXTS) == expected


def test_threads_and_memory_zones():
    nlp = shared()
    expected = surprisals(nlp, TEXTS)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(surprisals, [nlp] * 8, [TEXTS] * 8)) == [expected] * 8
    strings = len(nlp.vocab.strings)
    with nlp.memory_zone():
        assert all(surprisals(nlp, [f"the word{i}" for i in range(200)]))
    assert len(nlp.vocab.strings) == strings
    assert surprisals(nlp, TEXTS) == expected


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"min_count": 0}, "min_count"),
        ({"max_words": -1}, "max_words"),
        ({"model": {"context_size": 0}}, "context_size"),
        ({"model": {"depth": -1}}, "depth"),
        ({"model": {"activation": "step"}}, "activation"),
    ],
)
def test_bad_settings_are_named(settings, name):
    with pytest.raises(ValueError, match=name):
        untrained(**settings)


def test_survives_bytes_and_pickle():
    nlp = shared()
    for other in (
        untrained().from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert surprisals(other, TEXTS) == surprisals(nlp, TEXTS)
        assert suggested(other, "the") == suggested(nlp, "the")
        assert update(other, as_examples(other))["neural_lm"] > 0


def test_an_untrained_pipeline_saves_and_says_so(tmp_path):
    untrained().to_disk(tmp_path)
    with pytest.raises(ValueError, match="initialize"):
        spacy.load(tmp_path)("the cat")


def test_damaged_foreign_and_later_files_are_refused(tmp_path):
    pipe = shared().get_pipe("neural_lm")
    whole = pipe.model.to_bytes()
    other = fitted(0, max_words=3).get_pipe("neural_lm").model.to_bytes()
    damage = [
        *(("model", data) for data in (b"", whole[:-99], pickle.dumps(print), other)),
        ("model", untrained().get_pipe("neural_lm").model.to_bytes()),
        ("cfg", b"{"),
        *(
            ("cfg", srsly.json_dumps(pipe.cfg | change).encode())
            for change in ({"version": 2}, {"words": ["the"]}, {"words": [1]})
        ),
    ]
    loading = untrained().get_pipe("neural_lm")
    for name, data in damage:
        pipe.to_disk(tmp_path, exclude=["vocab"])
        loading.from_disk(tmp_path, exclude=["vocab"])
        (tmp_path / name).write_bytes(data)
        with pytest.raises(ValueError, match="Cannot load the weights of 'neural_lm'"):
            loading.from_disk(tmp_path, exclude=["vocab"])
