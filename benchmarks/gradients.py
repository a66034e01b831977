"""Vanishing gradients, from short runs on sst2: the figure of docs/gradients.md.

Run it from the project's folder: python -m benchmarks.gradients
"""

from pathlib import Path

import spacy
import srsly

from spacy_neuralcls.evaluation.report.gradients import DISTANCE_AXIS, LAYER_AXIS, line
from spacy_neuralcls.training.loggers.gradients import NAME as LOGGER

from .figures import BLUE, ORANGE, figure
from .runs import Scores, cached, corpus, train_config

# spaCy counts from 0, so this ends the logger's fifth window.
STEPS = 99
DEEP = {"depth": 10, "width": 64}
ONE_WAY = {"bidirectional": False, "pooling": "last", "width": 64}
RUNS = {
    "Sigmoid": ("mlp", DEEP | {"activation": "sigmoid"}),
    "ReLU": ("mlp", DEEP | {"activation": "relu"}),
    "Simple RNN": ("rnn", ONE_WAY | {"cell": "simple"}),
    "LSTM": ("rnn", ONE_WAY | {"cell": "lstm"}),
}


def record(title: str) -> Scores:
    encoder, settings = RUNS[title]
    folder = Path("training", f"gradients_{title.lower().replace(' ', '_')}")

    def measure() -> Scores:
        config = spacy.util.load_config(f"configs/textcat_{encoder}.cfg")
        config["components"]["textcat"]["model"]["encode"] |= settings
        config["paths"]["base"] = False
        config["training"] |= {"max_steps": STEPS, "eval_frequency": STEPS}
        config["training"]["logger"] = {"@loggers": LOGGER}
        folder.mkdir(parents=True, exist_ok=True)
        config.to_disk(folder / "config.cfg", interpolate=False)
        data = corpus("sst2", "train").parent
        train_config(folder / "config.cfg", data, folder, keep_last=True)
        meta = srsly.read_json(folder / "model-last" / "meta.json")
        return meta["neuralcls"]["gradients"]["components"]["textcat"]

    return cached(folder.name, measure)


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    with figure("gradients", 8, 3.2) as drawing:
        by_layer, by_token = drawing.subplots(1, 2)
        by_layer.set(title="Ten hidden layers", xlabel=LAYER_AXIS)
        by_token.set(title="One way, from the last state", xlabel=DISTANCE_AXIS)
        for i, title in enumerate(RUNS):
            axes, key = (by_layer, "points") if i < 2 else (by_token, "by_distance")
            points = record(title)[key]
            for point, style in ((points[0], ":"), (points[-1], "-")):
                x, logs = zip(*line(point, start=int(i < 2)), strict=True)
                label = f"{title}, step {point['step'] + 1}"
                colour = BLUE if i % 2 else ORANGE
                axes.semilogy(x, [10**n for n in logs], style, c=colour, label=label)
            axes.set(ylabel="Gradient norm")
            axes.legend()


if __name__ == "__main__":
    main()
