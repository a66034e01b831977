"""Nothing that a user could share gives away a training row or the trainer's paths."""

import base64
import copy
import io
import pickle
import re
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pytest
import spacy
from sklearn.base import clone
from spacy.strings import hash_string
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_neuralcls import TextClassifier, TextRegressor, train
from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.embed.word_features import hashed_features
from spacy_neuralcls.runtime.features import FORM_FEATURES
from spacy_neuralcls.workflows.distill import distill
from spacy_neuralcls.workflows.export import export
from spacy_neuralcls.workflows.init_config import init_config
from spacy_neuralcls.workflows.shrink import shrink
from tests.support.pipelines import CUES, FILLERS, gold_docs
from tests.test_spacy_commands import CONFIGS, spacy_command

pytestmark = pytest.mark.usefixtures("short_runs")

SECRETS = ["48213", "zqxvkwjbfhpygm"]
SECRET_ROW = f"my invoice {SECRETS[0]} help {SECRETS[1]}"
DOCS = gold_docs(spacy.blank("en").vocab, 60)
ROWS = [(doc.text, max(doc.cats, key=doc.cats.get)) for doc in DOCS]
ROWS += [(SECRET_ROW, "billing")] * 2
STORED = Path(__file__).parent / "saved" / "folders_v1" / "with_dev"
# A pattern that starts with a literal is far quicker to find than one with `\b`.
KNOWN_WORDS = re.compile(rb"known(?<!\wknown)_words[^A-Za-z0-9+/]+([A-Za-z0-9+/]*)")
QUIET = {"progress": False, "report": lambda line: None}


def inflated(data, start, step=4096):
    """Decompress from `start` in steps, since most headers are chance and soon fail."""
    # 47 allows the header of zlib or of gzip.
    stream, pieces = zlib.decompressobj(47), []
    while start < len(data) and not stream.eof:
        pieces.append(stream.decompress(data[start : start + step]))
        start += step
    return b"".join(pieces)


def unpacked(data):
    """Yield the bytes, and all that is compressed or in base64 inside them."""
    yield data
    for match in re.finditer(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b", data):
        with suppress(zlib.error):
            yield from unpacked(inflated(data, match.start()))
    for text in re.findall(rb'"([A-Za-z0-9+/]{16,}=*)', data):
        with suppress(ValueError):
            yield base64.b64decode(text)


def traces(text):
    """Name each form in which a model could keep a word or a row."""
    whole, crc = hash_string(text), zlib.crc32(text.encode())
    return {
        "text": text.encode(),
        "spaCy's hash": whole.to_bytes(8, "little"),
        "spaCy's hash in msgpack": whole.to_bytes(8, "big"),
        "n-gram key": (whole % 2**24).to_bytes(4, "little"),
        "CRC": crc.to_bytes(4, "little"),
    }


def search(artefact, texts):
    """List the traces of `texts` in some bytes, a file or a folder."""
    if isinstance(artefact, bytes):
        contents = [artefact]
    else:
        paths = [Path(artefact), *Path(artefact).rglob("*")]
        contents = [path.read_bytes() for path in paths if path.is_file()]
    assert contents, artefact
    wanted = {(x, kind): form for x in texts for kind, form in traces(x).items()}
    found = set()
    for data in (each for content in set(contents) for each in unpacked(content)):
        found.update(name for name, form in wanted.items() if form in data)
        for listed in KNOWN_WORDS.findall(data):
            keys = re.findall(b"...", base64.b64decode(listed), re.DOTALL)
            found.update((x, "drift") for x in texts if traces(x)["CRC"][:3] in keys)
    return found


def outputs(folder):
    return [path for path in Path(folder).iterdir() if path.name.startswith("model")]


def pipeline_forms(nlp):
    nlp.to_disk("to_disk")
    return ["to_disk", nlp.to_bytes(), pickle.dumps(nlp)]


def write_vectors():
    """Write vectors that have the secrets too, as a large table would."""
    nlp, words = spacy.blank("en"), [*CUES, *FILLERS, *"abcdefgh", *SECRETS]
    for word, row in zip(words, np.eye(len(words), dtype="f"), strict=True):
        nlp.vocab.set_vector(word, row)
    nlp.to_disk("vectors")
    return Path("vectors").resolve()


def by_train(request):
    result = train(ROWS, Path("out").resolve(), **QUIET)
    export(result.nlp, "exported.ncls")
    shrink("out", "small")
    train(ROWS[:30], "later", start_from=Path("out").resolve(), **QUIET)
    Path("package").mkdir()
    spacy_command("package", result.path, "package", "--build", "none")
    saved = [*outputs("out"), *outputs("later"), "exported.ncls", "small", "package"]
    return saved + pipeline_forms(result.nlp)


def in_memory(request):
    return pipeline_forms(train(ROWS, arch="treelstm", **QUIET).nlp)


def by_cross_validation(request):
    request.getfixturevalue("folds")
    train(ROWS, "out", arch="mlp", **QUIET)
    return outputs("out")


def by_distill(request):
    teacher = request.getfixturevalue("tiny_encoder")
    result = distill(ROWS, "out", teacher=teacher, augment=300, base=False, **QUIET)
    assert Path("out/stages/.gitignore").read_text() == "*\n"
    student = outputs("out/stages/student")
    return outputs("out") + student + pipeline_forms(result.nlp)


def with_vectors(request):
    train(ROWS, "out", vectors=write_vectors(), all_vectors=True, **QUIET)
    shrink("out", "small", max_vectors=len([*CUES, *FILLERS]) + 2)
    # The vocab's table maps rarer words, the secrets among them, to their neighbours.
    return [path for path in Path("small").iterdir() if path.name != "vocab"] + [
        "small/vocab/strings.json"
    ]


def by_estimator(kind, y):
    def route(request):
        texts = [text for text, _ in ROWS]
        model = kind(arch="mlp").fit(texts, y)
        model.predict(texts)
        shared = pipeline_forms(model.nlp_)
        model.nlp_(SECRET_ROW)
        joblib.dump(model, dumped := io.BytesIO(), compress=3)
        model.save("out")
        pickles = map(pickle.dumps, (model, clone(model), copy.deepcopy(model)))
        return [*shared, *pickles, dumped.getvalue(), "out"]

    return route


def by_spacy_train(name):
    def route(request):
        nlp = spacy.blank("en")
        secret = nlp(SECRET_ROW)
        secret.cats = DOCS[0].cats
        for token in secret:
            token.tag_ = DOCS[0][0].tag_
        data = Path("rows.txt" if name == "lm" else "rows.spacy").resolve()
        if name == "lm":
            data.write_text("\n".join(text for text, _ in ROWS))
        else:
            DocBin(docs=[*DOCS, secret]).to_disk(data)
        config = CONFIGS / f"{name}.cfg"
        if name == "generated":
            init_config(arch="mlp").to_disk(config := "my.cfg", interpolate=False)
        options = "--paths.train", data, "--paths.dev", data, "--training.max_steps", 1
        spacy_command("train", config, "-o", "out", *options)
        assert len(spacy.load("out/model-best")(SECRET_ROW)) == len(secret)
        return ["out"]

    return route


ROUTES = {
    "train": by_train,
    "memory": in_memory,
    "folds": by_cross_validation,
    "distill": by_distill,
    "vectors": with_vectors,
    "classifier": by_estimator(TextClassifier, [label for _, label in ROWS]),
    "regressor": by_estimator(TextRegressor, [len(label) for _, label in ROWS]),
} | {x: by_spacy_train(x) for x in ("generated", "textcat_mlp", "tagger_mlp", "lm")}


@pytest.mark.parametrize("route", ROUTES)
def test_no_secret_and_no_path_ships(route, request, tmp_path):
    for i, artefact in enumerate(ROUTES[route](request)):
        assert not search(artefact, [*SECRETS, SECRET_ROW, str(tmp_path.parent)]), i


def test_the_search_finds_what_a_model_and_its_corpus_do_hold():
    train(ROWS, "out", arch="mlp", **QUIET)
    assert (SECRETS[0], "text") in search("out/corpus", SECRETS)
    assert Path("out/corpus/.gitignore").read_text() == "*\n"
    kinds = {kind for _, kind in search("out/model.ncls", ["invoice"])}
    assert kinds >= {"n-gram key", "drift"}


@pytest.mark.parametrize(("texts", "is_learned"), [(2, False), (3, True)])
def test_a_number_moves_its_rows_only_if_it_is_not_private(texts, is_learned):
    nlp = spacy.blank("en")
    embed = nlp.add_pipe("neural_textcat").classifier.embed
    rows = [*ROWS[:6], *((f"invoice 48213 {x}", "billing") for x in FILLERS[:texts])]
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {label: 1.0}})
        for text, label in rows
    ]
    optimizer = nlp.initialize(lambda: examples)
    # The rows of the word and of its character n-grams.
    own = hashed_features(["48213"], (3, 4), 32768)[0][:-FORM_FEATURES]
    table = torch_shim(embed).module.table
    before = table[own].clone()
    for _ in range(5):
        nlp.update(examples, sgd=optimizer)
    assert ((table[own] != before).any(dim=1) == is_learned).all()


def test_every_shipped_config_saves_by_the_same_rule():
    for path in CONFIGS.glob("*.cfg"):
        callback = spacy.util.load_config(path)["training"]["before_to_disk"]
        assert callback["@callbacks"] == "spacy_neuralcls.shareable.v1"


def test_a_stored_models_hashes_of_rows_go_no_further():
    shutil.copytree(STORED, "old")
    assert search("old/model-best", ["text_hashes"])
    export("old", "exported.ncls")
    shrink("old", "small")
    train(ROWS, "later", start_from="old", **QUIET)
    for artefact in ("exported.ncls", "small", *outputs("later")):
        assert not search(artefact, ["text_hashes"])


def test_the_config_in_the_corpus_repeats_the_run_from_any_folder(monkeypatch):
    result = train(ROWS, "out", arch="mlp", vectors=write_vectors(), **QUIET)
    config = Path("out/corpus/config.cfg").resolve()
    assert result.nlp.config["paths"]["vectors"] == "vectors"
    monkeypatch.chdir("vectors")
    spacy_command("train", config, "-o", "again")
    again = spacy.load("again/model-best")
    assert again(SECRET_ROW).cats == pytest.approx(
        result.nlp(SECRET_ROW).cats, abs=1e-6
    )
