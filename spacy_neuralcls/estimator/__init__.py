"""scikit-learn estimators that train as `neuralcls train` does."""

from .classifier import TextClassifier
from .regressor import TextRegressor

__all__ = ["TextClassifier", "TextRegressor"]
