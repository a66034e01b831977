"""What earlier releases documented. Add to these lists, and never take from them."""

import importlib
import inspect
import re
import subprocess
import sys

import pytest
from spacy.util import registry
from typer.main import get_command

import spacy_neuralcls
from spacy_neuralcls.cli import app

# Below the package. A default of ... stands for any value.
SIGNATURES = {
    "workflows.compare:compare": (
        "source, *, dev=None, test=None, options=..., task=None, archs=(), "
        "vectors=None, lang='en', seed=0, gpu_id=-1, progress=True, report=print"
    ),
    "workflows.convert:convert": (
        "source, output, *, task=None, format=None, lang='en', encoding='utf-8', "
        "text_columns=(), label_columns=(), label_separator=None, weight_column=None, "
        "xpos=False, tree_labels=None, force=False, report=print"
    ),
    "workflows.distill:distill": (
        "source, output, *, teacher=None, unlabelled=None, soft_labels=None, "
        "augment=None, test=None, force=False, progress=True, report=print, **flags"
    ),
    "workflows.evaluate:evaluate": (
        "model, source, *, json_path=None, report_path=None, options=..., "
        "component=None, gold_trees=False, gpu_id=-1, force=False, report=print"
    ),
    "workflows.explain:explain": (
        "model, text, *, label=None, component=None, html_path=None, force=False"
    ),
    "workflows.init_config:init_config": (
        "*, task='textcat', arch='bilstm', vectors=None, precision=None, "
        "balance=False, lang='en', corpus=None, report=print"
    ),
    "workflows.make_vectors:make_vectors": (
        "encoder, output, *, texts=None, options=..., width=256, max_words=50_000, "
        "lang='en', gpu_id=-1, force=False, progress=True, report=print"
    ),
    "workflows.parse:parse": "model, texts",
    "workflows.parse:draw_parses": "model, texts, output, *, force=False, inputs=()",
    "workflows.predict:predict": (
        "model, source=None, output=None, *, format=None, output_format=None, "
        "encoding='utf-8', text_columns=(), component=None, gpu_id=-1, force=False, "
        "progress=True, report=..."
    ),
    "workflows.predict_folder:predict_folder": (
        "model, source, output, *, scheduler=None, workers=None, format=None, "
        "output_format=None, encoding='utf-8', text_columns=(), component=None, "
        "gpu_id=-1, force=False, progress=True, report=..."
    ),
    "workflows.predictor:Predictor": "model, *, component=None, gpu_id=-1",
    "workflows.predictor:Predictor.predict": "self, texts",
    "workflows.predictor:Predictor.scores": "self, texts",
    "workflows.shrink:shrink": (
        "model, output, *, dev=None, max_vectors=20_000, options=..., component=None, "
        "force=False, report=print"
    ),
    "workflows.suggest:suggest": "model, text, *, count=5",
    "workflows.train:train": (
        "source, output, *, dev=None, options=..., task=None, arch=None, vectors=None, "
        "precision=None, balance=False, trees=None, phrases=False, start_from=None, "
        "lang=None, seed=0, gpu_id=-1, force=False, progress=True, report=print"
    ),
    "data.options:ReadOptions": (
        "*, format=None, encoding='utf-8', text_columns=(), label_columns=(), "
        "label_separator=None, weight_column=None, xpos=False, tree_labels=None"
    ),
    "trees:add_extensions": "key='constituents'",
    "trees:BracketError": "line, cause",
    "trees:draw": "doc, key='constituents'",
    "trees:format_tree": "tree",
    "trees:from_nltk": "tree",
    "trees:get_parse": "doc, key='constituents'",
    "trees:get_trees": "doc, key='constituents'",
    "trees:parse_trees": "text",
    "trees:set_parse": "doc, parse, key='constituents'",
    "trees:set_trees": "doc, trees, key='constituents'",
    "trees:to_nltk": "tree",
    "trees:Tree": "words, constituents",
}
# Callers unpack these, so they cannot gain a field.
TUPLES = {
    "workflows.compare:Comparison": "name score seconds texts_per_second bytes",
    "workflows.distill:Distillation": "path nlp standings",
    "workflows.distill:Standing": "name dev test texts_per_second bytes",
    "workflows.train:Training": "path nlp evaluation",
    "trees:Constituent": "start end label",
}
REGISTERED = {
    "architectures": (
        "BiLSTM CNN CharCNN ChartParser Classifier Embed Features LanguageModel MLP "
        "Perceptron RNN Recursive Tok2Vec Transformer TreeLSTM"
    ),
    "callbacks": "export_embeddings inherit_weights",
    "loggers": "GradientLogger ProgressLogger",
    "misc": "text_statistics word_list",
    "readers": "TreeCorpus",
    "scorers": "bracket_scorer",
    "vectors": "QuantizedVectors",
}
FLAGS = {
    "train": (
        "--output -o --dev --arch --task --vectors --text-column --label-column "
        "--label-separator --weight-column --precision --balance --trees --phrases "
        "--from --lang --format --encoding --xpos --seed --gpu-id --force"
    ),
    "distill": (
        "--output -o --teacher --unlabelled --soft-labels --augment --dev --test "
        "--arch --task --vectors --text-column --label-column --label-separator "
        "--weight-column --precision --balance --trees --phrases --from --lang "
        "--format --encoding --seed --gpu-id --force"
    ),
    "evaluate": (
        "--json --report --format --encoding --text-column --label-column "
        "--label-separator --xpos --component --gold-trees --gpu-id --force"
    ),
    "predict": (
        "--output -o --format --output-format --encoding --text-column --component "
        "--workers --scheduler --gpu-id --force"
    ),
    "explain": ("--label --html --component --force"),
    "suggest": ("--count -n"),
    "compare": (
        "--dev --test --arch --task --vectors --text-column --label-column "
        "--label-separator --lang --format --encoding --xpos --seed --gpu-id"
    ),
    "parse": ("--file --svg --format --encoding --text-column --force"),
    "shrink": (
        "--output -o --dev --max-vectors --format --encoding --component --force"
    ),
    "vectors": (
        "--output -o --texts --width --max-words --lang --text-column --format "
        "--encoding --gpu-id --force"
    ),
    "convert": (
        "--task --format --lang --encoding --text-column --label-column "
        "--label-separator --weight-column --xpos --tree-labels --force"
    ),
    "init-config": (
        "--task --arch --vectors --precision --balance --lang --train --force"
    ),
}


def find(name):
    module, path = name.split(":")
    found = importlib.import_module(f"spacy_neuralcls.{module}")
    for part in path.split("."):
        found = getattr(found, part)
    return found


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_released_call_means_the_same(name):
    released = inspect.signature(eval(f"lambda {SIGNATURES[name]}: None")).parameters
    current = inspect.signature(find(name)).parameters
    for position, (key, old) in enumerate(released.items()):
        assert current[key].kind == old.kind
        if old.kind == old.POSITIONAL_OR_KEYWORD:
            assert list(current)[position] == key
        if old.default is ...:
            assert current[key].default is not old.empty
        elif old.default is not old.empty:
            assert current[key].default == old.default
    for key in current.keys() - released.keys():
        assert current[key].default is not inspect.Parameter.empty


@pytest.mark.parametrize("name", TUPLES)
def test_a_released_result_unpacks_the_same(name):
    assert find(name)._fields == tuple(TUPLES[name].split())


@pytest.mark.parametrize("kind", REGISTERED)
def test_released_names_are_registered(kind):
    for name in REGISTERED[kind].split():
        assert callable(registry.get(kind, f"spacy_neuralcls.{name}.v1"))


@pytest.mark.parametrize("command", FLAGS)
def test_released_flags_remain(command):
    parameters = get_command(app).commands[command].params
    flags = {flag for parameter in parameters for flag in parameter.opts}
    assert flags >= set(FLAGS[command].split())


@pytest.mark.parametrize(
    "name",
    [
        *(name for name in SIGNATURES if name.startswith("workflows.")),
        "runtime.model:Model.predict",
        "estimator:TextClassifier",
        "estimator:TextRegressor",
    ],
)
def test_every_parameter_is_documented(name):
    function = find(name)
    documented = re.findall(r"^ +\**(\w+):", inspect.getdoc(function), re.MULTILINE)
    assert set(inspect.signature(function).parameters) <= {*documented, "self"}


def test_the_top_of_the_package_has_the_released_functions():
    for name in ("train", "distill", "evaluate"):
        assert getattr(spacy_neuralcls, name) is find(f"workflows.{name}:{name}")
    assert all(hasattr(spacy_neuralcls, name) for name in spacy_neuralcls.__all__)
    assert set(spacy_neuralcls.__all__) <= set(dir(spacy_neuralcls))
    assert not hasattr(spacy_neuralcls, "missing")


def test_the_top_of_the_package_imports_no_library():
    code = (
        "from spacy_neuralcls import ReadOptions, load; import sys; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "sklearn", "spacy", "torch"} & set(modules)
