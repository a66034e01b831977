from ..models.predictor import Predictor

__all__ = ["Predictor"]
