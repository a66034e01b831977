import numpy as np
import torch

from spacy_neuralcls.architectures.base.embedder import embed_texts
from spacy_neuralcls.architectures.base.stored import shipped_base

ENGLISH = shipped_base("en")


def test_texts_of_one_meaning_are_nearest_without_sharing_a_word():
    first = ["The dog barked loudly", "Cheap flights to Paris", "I adore this film"]
    second = ["A puppy was howling", "Low airfares for France", "What a great movie"]
    cosines = embed_texts(ENGLISH, first) @ embed_texts(ENGLISH, second).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2]


def test_rows_have_length_one_unless_the_text_is_blank():
    vectors = embed_texts(ENGLISH, ["Hello there", "", " \u200b\n"])
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), [1, 0, 0])
    assert embed_texts(ENGLISH, []).shape == (0, vectors.shape[1])


def test_a_long_text_lies_between_its_passages():
    halves = ["the dog barked at me " * 8, "we sold all our shares " * 8]
    first, second, both = embed_texts(ENGLISH, [*halves, "".join(halves)])
    assert np.allclose(both, (first + second) / np.linalg.norm(first + second))


def test_opening_a_base_leaves_the_random_state_alone(tmp_path):
    copy = tmp_path / "copy.npz"
    copy.write_bytes(ENGLISH.read_bytes())
    before = torch.random.get_rng_state()
    embed_texts(copy, ["Hello there"])
    assert torch.equal(torch.random.get_rng_state(), before)
