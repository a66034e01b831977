"""The layers and the hyperparameters of each `arch`."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from ..data.options import Task
from ..messages import option
from ..runtime.forms import LATEST_FORM

Arch = Literal[
    "perceptron",
    "mlp",
    "cnn",
    "features",
    "bilstm",
    "rnn",
    "charcnn",
    "transformer",
    "treelstm",
    "recursive",
]
ConfigTask = Literal[Task, "ner", "tagger+textcat"]
Block = dict[str, Any]

LABEL_TASKS: tuple[Task, ...] = ("textcat", "multilabel")
TEXT_TASKS: tuple[Task, ...] = (*LABEL_TASKS, "regression")


class Tuning(NamedTuple):
    """The encoder and the hyperparameters of one network, for one kind of task."""

    encoder: str
    learn_rate: float
    dropout: float
    # Steps, as a multiple of those of the others.
    effort: float = 1.0
    tasks: tuple[Task, ...] = (*TEXT_TASKS, "tagger")
    reads_trees: bool = False
    # "CharCNN" goes beside the embedding, and "Features" beside the encoder.
    beside: str | None = None
    settings: Mapping[str, Any] = {}
    # Whether it has the sizes of the .v2 layers, which suit the engine.
    is_narrow: bool = False
    # Whether its token states come from `Tok2Vec.v2`.
    is_int8: bool = False


DEFAULT_ARCH: Arch = "bilstm"
TUNING: dict[Arch, Tuning] = {
    "perceptron": Tuning("Perceptron", 1.0, 0.3, effort=1.5, tasks=LABEL_TASKS),
    "mlp": Tuning("MLP", 0.002, 0.25, effort=1.6, is_narrow=True),
    "cnn": Tuning("CNN", 0.0015, 0.4, is_narrow=True),
    "features": Tuning("CNN", 0.0015, 0.4, tasks=TEXT_TASKS, beside="Features"),
    "bilstm": Tuning("BiLSTM", 0.002, 0.4, is_narrow=True),
    "rnn": Tuning("RNN", 0.002, 0.4),
    "charcnn": Tuning("BiLSTM", 0.002, 0.4, beside="CharCNN"),
    "transformer": Tuning("Transformer", 0.001, 0.4, effort=1.3),
    "treelstm": Tuning("TreeLSTM", 0.002, 0.4, reads_trees=True),
    "recursive": Tuning("Recursive", 0.001, 0.3, reads_trees=True),
}
WIDE_EMBED: Block = {"width": None, "learned_width": 96, "rows": 50_000}
# For the engine's int8, whose inputs must all be of about one size.
TOKEN_EMBED: Block = WIDE_EMBED | {"width": 128}
TAGGER_DROPOUT = 0.2
TAGGERS: dict[Arch, Tuning] = {
    "bilstm": Tuning("BiLSTM", 0.002, 0.25, settings={"depth": 2}, is_int8=True),
    "transformer": Tuning(
        "Transformer", 0.002, 0.1, settings={"depth": 2, "window_size": 3}
    ),
}
PARSERS: dict[Arch, Tuning] = {
    "bilstm": Tuning("BiLSTM", 0.002, 0.25, 2.0, settings={"depth": 2}, is_int8=True),
    "cnn": Tuning(
        "CNN",
        0.002,
        0.25,
        2.0,
        settings={"width": 256, "depth": 5, "filter_widths": [3]},
    ),
}


def find_tuning(arch: Arch, task: Task) -> Tuning:
    if task == "parser":
        if arch not in PARSERS:
            raise ValueError(f"A parser's {option('arch')} is {' or '.join(PARSERS)}.")
        return PARSERS[arch]
    tuning = TUNING[arch]
    if task not in tuning.tasks:
        tasks = ", ".join(tuning.tasks)
        raise ValueError(f"{option('arch', arch)} is for {tasks}, not {task}.")
    if task == "tagger":
        return TAGGERS.get(
            arch, tuning._replace(dropout=TAGGER_DROPOUT, is_narrow=False)
        )
    return tuning


def network(kind: str, tuning: Tuning, **embed_settings: Any) -> Block:
    """Make the config block of a `Classifier` or a `Tok2Vec`."""
    sizes = {} if tuning.is_narrow else TOKEN_EMBED if tuning.is_int8 else WIDE_EMBED
    has_base = "base" in embed_settings
    if has_base and kind == "Classifier":
        # At the default sizes, the base's pieces and projection come with its lexicon.
        sizes = {}
    embed = layer("Embed", version=3 if has_base else 2, **sizes | embed_settings)
    is_v2 = tuning.is_narrow or tuning.encoder == "TreeLSTM"
    encode = layer(tuning.encoder, version=2 if is_v2 else 1, **tuning.settings)
    if tuning.beside == "CharCNN":
        embed = layer("CharCNN", beside=embed)
    elif tuning.beside == "Features":
        statistics = {
            "@misc": "spacy_neuralcls.text_statistics.v1",
            "normalize": True,
            "form": LATEST_FORM,
        }
        encode = layer("Features", beside=encode, extractors={"statistics": statistics})
    if kind == "Classifier":
        return layer(kind, version=2, embed=embed, encode=encode)
    version = 2 if tuning.is_int8 else 1
    return layer(kind, version=version, embed=embed, encode=encode, normalize=True)


def layer(name: str, *, version: int = 1, **settings: Any) -> Block:
    return {"@architectures": f"spacy_neuralcls.{name}.v{version}", **settings}
