"""Small neural text classifiers and taggers for spaCy."""

import importlib
from typing import Any

__version__ = "1.0.0"

# These are imported on first use: spaCy and torch take seconds, and a server has none.
# `__init__.pyi` lists them for type checkers and editors.
_MODULES = {
    "Model": ".models.model",
    "ReadOptions": ".data.options",
    "TextClassifier": ".estimator.classifier",
    "TextEmbedder": ".estimator.embedder",
    "TextRegressor": ".estimator.regressor",
    "TrainingOptions": ".training.options",
    "audit": ".workflows.audit",
    "calibrate": ".workflows.calibrate",
    "compare": ".workflows.compare",
    "convert": ".workflows.convert",
    "diff": ".workflows.diff",
    "distill": ".workflows.distill",
    "evaluate": ".workflows.evaluate",
    "explain": ".workflows.explain",
    "export": ".workflows.export",
    "init_config": ".workflows.init_config",
    "load": ".models.loading",
    "make_vectors": ".workflows.make_vectors",
    "parse": ".workflows.parse",
    "predict": ".workflows.predict",
    "predict_folder": ".workflows.predict_folder",
    "pretrain": ".workflows.pretrain",
    "select": ".workflows.select",
    "serve": ".workflows.serve",
    "shrink": ".workflows.shrink",
    "suggest": ".workflows.suggest",
    "train": ".workflows.train",
}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
