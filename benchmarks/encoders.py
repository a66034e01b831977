"""The other networks: by `neuralcls train`, over trees, and in stock `textcat`."""

from .contenders import Configured, Contender, Ours, Peer
from .report import percent, rounded, write_table
from .speed import rate

DATA = "sst2"
ARCHS = ("cnn", "mlp", "perceptron", "features", "rnn", "charcnn", "transformer")
TRANSFORMERS = ("MiniLM", "DistilBERT")
TREE_FLAGS = (
    "--arch treelstm",
    "--arch treelstm --trees balanced",
    "--arch treelstm --phrases",
    "--arch recursive",
)
STOCK = "spaCy's default"
CONFIGS = {STOCK: "benchmarks/stock_textcat.cfg"} | {
    f"`textcat_{name}.cfg`": f"configs/textcat_{name}.cfg"
    for name in ("mlp", "cnn", "bilstm", "treelstm")
}
CONFIG_SETS = ("sst2", "trec")
COSTS = ["Texts a second", "MB", "CPU seconds to train"]


def costs(contender: Contender) -> list[str]:
    seconds = contender.train().scores.get("seconds")
    return [
        rounded(rate(contender)),
        f"{contender.megabytes():.0f}",
        "" if seconds is None else f"{seconds:.0f}",
    ]


def write_networks() -> None:
    models: dict[str, Contender] = {
        **{f"`--arch {arch}`": Ours(DATA, f"--arch {arch}") for arch in ARCHS},
        **{name: Peer(DATA, name) for name in TRANSFORMERS},
    }
    rows = [[title, percent(x.accuracy()), *costs(x)] for title, x in models.items()]
    write_table("networks", ["", DATA, *COSTS], rows)


def write_trees() -> None:
    rows = []
    for flags in TREE_FLAGS:
        scores = (percent(Ours(data, flags).accuracy()) for data in ("sst5", DATA))
        rows.append([f"`{flags}`", *scores, *costs(Ours(DATA, flags))])
    write_table("trees", ["", "sst5", DATA, *COSTS], rows)


def write_configs() -> None:
    rows = []
    for title, config in CONFIGS.items():
        models = [Configured(data, config) for data in CONFIG_SETS]
        scores = [percent(model.accuracy()) for model in models]
        size = max(model.megabytes() for model in models)
        rows.append(
            [title, *scores, rounded(rate(Configured(DATA, config))), f"{size:.0f}"]
        )
    write_table("configs", ["", *CONFIG_SETS, *COSTS[:2]], rows)
