"""The shipped configs, through spaCy's own training."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin
from spacy.training import Corpus, Example
from spacy.training.initialize import init_nlp
from thinc.api import Config

from scripts import make_configs
from spacy_neuralcls.architectures.base.stored import load_base, shipped_base
from spacy_neuralcls.architectures.embed.own_vectors import vector_holders
from spacy_neuralcls.architectures.embed.state import Embedding
from spacy_neuralcls.workflows.init_config import init_config
from tests.support.pipelines import ENCODERS, FILLERS, TEXT_ONLY, write_corpus

CONFIGS = Path(__file__).parent.parent / "configs"
PARSER_CONFIG = CONFIGS / "textcat_treelstm_parser.cfg"
METRICS = {"textcat": "cats_micro_f", "tagger": "tag_acc"}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    return {
        "paths.train": str(write_corpus(folder / "train.spacy", count=48)),
        "paths.dev": str(write_corpus(folder / "dev.spacy", seed=1)),
    }


@pytest.fixture
def run(paths, tmp_path, few_words):
    """Trains a config briefly, with a small table, and returns its model-best."""

    def run(config, **overrides):
        short = {"training.max_steps": 30, "training.eval_frequency": 30}
        sections = re.findall(r'\[(.*)\]\n.*\.Embed\.v\d"', config.read_text("utf-8"))
        small = {f"{section}.rows": 500 for section in sections}
        train(config, tmp_path / "out", overrides=paths | short | small | overrides)
        return tmp_path / "out" / "model-best"

    return run


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    """A pipeline laid out like spaCy's own: a parser that listens to a tok2vec."""
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe(
        "parser", config={"min_action_freq": 1, "model": {"tok2vec": listener}}
    )
    gold = Doc(nlp.vocab, FILLERS[:3], heads=[1, 1, 1], deps=["det", "ROOT", "mod"])
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    folder = tmp_path_factory.mktemp("parser")
    nlp.to_disk(folder)
    return str(folder)


def test_the_configs_are_those_that_the_recipe_gives():
    def read(text):
        # The order of the sections depends on the version of confection.
        return re.findall("^#.*", text, re.M), Config().from_str(
            text, interpolate=False
        )

    shipped = {p.name: read(p.read_text("utf-8")) for p in CONFIGS.glob("*.cfg")}
    made = {name: read(text) for name, text in make_configs.files().items()}
    assert shipped == made, "Run: python scripts/make_configs.py"


def test_the_default_config_trains_the_default_model(run):
    config = spacy.util.load_config(CONFIGS / "default.cfg")
    filled = spacy.util.load_model_from_config(config, auto_fill=True).config
    assert filled.interpolate() == init_config().interpolate()
    nlp = spacy.load(run(CONFIGS / "default.cfg"))
    assert nlp.meta["performance"]["cats_accuracy"] > 0.85


def embeddings(config, paths, **overrides):
    """Initialise a config, and give its pipeline and the table that each Embed took."""
    nlp = init_nlp(spacy.util.load_config(config, paths | overrides))
    return nlp, [Embedding(x).own_vectors["codes"] for x in vector_holders(nlp)]


def test_every_embedding_can_start_from_the_base():
    for path in CONFIGS.glob("*.cfg"):
        text = path.read_text("utf-8")
        count = 0 if path.stem in ("lm", "textcat_perceptron") else 1
        assert re.findall(r'\.Embed\.(v\d)"', text) == ["v3"] * count, path
        assert text.count("base = ${paths.base}") == count, path


@pytest.mark.parametrize("name", ["textcat_cnn", "tagger_bilstm", "ner_bilstm"])
def test_the_start_follows_the_language_and_the_paths(name, paths, tmp_path):
    config = CONFIGS / f"{name}.cfg"
    _, [table] = embeddings(config, paths)
    assert np.array_equal(table, load_base(shipped_base("en")).lexicon)
    assert embeddings(config, paths, **{"paths.base": False})[1] == []

    nlp, tables = embeddings(config, paths, **{"nlp.lang": "zh"})
    assert (tables, len(nlp("包裹迟到"))) == ([], 4)

    source = spacy.blank("en")
    source.vocab.set_vector("parcel", np.ones(4, "f"))
    source.to_disk(tmp_path)
    nlp, [table] = embeddings(config, paths, **{"paths.vectors": str(tmp_path)})
    assert table.shape == (1, 4)
    assert not nlp.vocab.vectors.size


@pytest.mark.parametrize(
    ("encoder", "task", "lang"),
    [(encoder, "textcat", "de") for encoder in ENCODERS]
    + [(encoder, "tagger", "xx") for encoder in ENCODERS if encoder not in TEXT_ONLY],
)
def test_model_best_gives_the_score_that_training_reported(
    run, paths, encoder, task, lang
):
    best = run(CONFIGS / f"{task}_{encoder.lower()}.cfg", **{"nlp.lang": lang})
    nlp = spacy.load(best)
    score = nlp.evaluate(list(Corpus(paths["paths.dev"])(nlp)))[METRICS[task]]
    assert nlp.lang == lang
    assert score == pytest.approx(nlp.meta["performance"][METRICS[task]])
    assert score > 0.85


def test_a_textcat_config_switches_to_multilabel(run, tmp_path):
    corpus = write_corpus(tmp_path / "train.spacy", count=96, multi_label=True)
    overrides = {
        "paths.train": str(corpus),
        "components.textcat.factory": "textcat_multilabel",
        "training.max_steps": 60,
        "training.eval_frequency": 60,
    }
    nlp = spacy.load(run(CONFIGS / "textcat_cnn.cfg", **overrides))
    cats = nlp("my parcel invoice").cats
    assert {label for label in cats if cats[label] > 0.5} == {"delivery", "billing"}


def test_divergence_stops_training_and_leaves_no_nan_model(run, encoder, tmp_path):
    # One sound step, so that there is a model to keep.
    rates = {"start": 0.001, "stop": 1e25, "compound": 1e28}
    overrides = {
        "training.optimizer.learn_rate": {"@schedules": "compounding.v1", **rates},
        "training.eval_frequency": 1,
    }
    with pytest.raises(ValueError, match="learn_rate"):
        run(CONFIGS / f"textcat_{encoder.lower()}.cfg", **overrides)
    cats = spacy.load(tmp_path / "out" / "model-best")("late parcel").cats
    assert sum(cats.values()) == pytest.approx(1)


def test_the_parser_config_carries_its_parser(run, parser, tmp_path):
    source = shutil.copytree(parser, tmp_path / "source")
    best = run(PARSER_CONFIG, **{"paths.parser": str(source)})
    text = "please help my late parcel"
    heads = [token.head.i for token in spacy.load(source)(text)]
    shutil.rmtree(source)
    doc = spacy.load(best)(text)
    assert [token.head.i for token in doc] == heads
    assert doc.spans["constituents"]
    assert "source_check" not in (best / "config.cfg").read_text("utf-8")
    assert max(doc.cats, key=doc.cats.get) == "delivery"


@pytest.mark.parametrize(
    ("overrides", "setting"),
    [
        ({"components.parser.replace_listeners": []}, "replace_listeners"),
        ({"training.annotating_components": ["parser"]}, "annotating_components"),
        ({"training.annotating_components": ["tree_builder"]}, "annotating_components"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*W0")
def test_a_broken_source_of_trees_is_named(run, parser, overrides, setting):
    with pytest.raises(ValueError, match=setting):
        run(PARSER_CONFIG, **{"paths.parser": parser, **overrides})


@pytest.mark.parametrize(
    ("config", "path", "cause"),
    [
        ("parser", "missing", "neither a pipeline's folder"),
        ("parser", "out", "Did you mean"),
        ("constituents", "out/model-best", "has only tok2vec, parser"),
        ("parser", None, "--paths.parser"),
    ],
)
def test_a_wrong_parser_is_refused(run, parser, tmp_path, capsys, config, path, cause):
    shutil.copytree(parser, tmp_path / "out" / "model-best")
    overrides = {"paths.parser": path and str(tmp_path / path)}
    with pytest.raises(SystemExit):
        run(CONFIGS / f"textcat_treelstm_{config}.cfg", **overrides)
    assert cause in capsys.readouterr().out


def test_a_parser_brings_its_vectors(run, tmp_path):
    nlp = spacy.blank("en")
    nlp.vocab.set_vector("parcel", np.ones(4, "f"))
    nlp.add_pipe("parser", config={"model": {"tok2vec": {"pretrained_vectors": True}}})
    gold = Doc(nlp.vocab, FILLERS[:3], heads=[1, 1, 1], deps=["det", "ROOT", "mod"])
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    nlp.to_disk(tmp_path / "source")
    best = run(PARSER_CONFIG, **{"paths.parser": str(tmp_path / "source")})
    assert spacy.load(best).vocab.has_vector("parcel")


def test_ner_refuses_a_corpus_without_entities(run, tmp_path, capsys):
    DocBin(docs=[spacy.blank("xx")("late parcel")]).to_disk(tmp_path / "plain.spacy")
    with pytest.raises(SystemExit):
        run(
            CONFIGS / "ner_bilstm.cfg", **{"paths.train": str(tmp_path / "plain.spacy")}
        )
    assert "no labels for 'ner'" in capsys.readouterr().out
