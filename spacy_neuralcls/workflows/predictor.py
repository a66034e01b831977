from ..prediction.predictor import Predictor

__all__ = ["Predictor"]
