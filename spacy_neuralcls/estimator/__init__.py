"""scikit-learn estimators that train as `neuralcls train` does, or embed texts."""

from .classifier import TextClassifier
from .embedder import TextEmbedder
from .regressor import TextRegressor

__all__ = ["TextClassifier", "TextEmbedder", "TextRegressor"]
