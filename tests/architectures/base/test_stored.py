import zipfile
from dataclasses import replace

import numpy as np
import pytest

from spacy_neuralcls.architectures.base import stored
from spacy_neuralcls.architectures.base.stored import load_base, shipped_base
from spacy_neuralcls.messages import InputError


def test_the_english_base_is_small_and_has_its_notice():
    path = shipped_base("en")
    assert path.stat().st_size < 10_000_000
    assert load_base(path).teacher in path.with_name("NOTICE").read_text("utf-8")
    assert shipped_base("pt") is None


@pytest.mark.parametrize(
    ("word", "near", "far"),
    [("awful", "dreadful", "lovely"), ("parcel", "package", "password")],
)
def test_its_lexicon_puts_like_words_together(word, near, far):
    base = load_base(shipped_base("en"))
    rows = base.lexicon[[*map(base.words.index, (word, near, far))]].astype(float)
    assert rows[0] @ rows[1] > 1.2 * rows[0] @ rows[2]


def test_a_base_reads_back_as_it_was_saved(small_base, tmp_path):
    base = replace(load_base(small_base), lang="de", teacher="other")
    base.save(tmp_path / "no suffix")
    again = load_base(tmp_path / "no suffix")
    assert (again.lang, again.teacher, again.words) == ("de", "other", base.words)
    assert np.array_equal(again.lexicon, base.lexicon)
    for name, weights in base.encoder.items():
        assert np.array_equal(again.encoder[name], weights)
    table = base.embed["table"]
    assert np.abs(again.embed["table"] - table).mean() < 0.05 * table.std()


@pytest.mark.parametrize("share", [0.001, 0.2, 0.5, 0.9])
def test_a_changed_byte_or_a_cut_is_refused(small_base, tmp_path, share):
    content = bytearray(small_base.read_bytes())
    place = int(share * len(content))
    (tmp_path / "cut").write_bytes(content[:place])
    content[place] ^= 0x55
    (tmp_path / "changed").write_bytes(content)
    for name in ("cut", "changed"):
        with pytest.raises(InputError, match="damaged"):
            load_base(tmp_path / name)


def test_other_files_are_refused_by_name(small_base, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no such file"):
        load_base(tmp_path / "missing")
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    np.savez(tmp_path / "pickled.npz", version=np.array([{}], object))
    for name in ("empty.zip", "pickled.npz"):
        with pytest.raises(InputError, match="not a base"):
            load_base(tmp_path / name)
    with monkeypatch.context() as patch:
        patch.setattr(stored, "FORMAT_VERSION", stored.FORMAT_VERSION + 1)
        load_base(small_base).save(tmp_path / "later")
    with pytest.raises(InputError, match="later format"):
        load_base(tmp_path / "later")
