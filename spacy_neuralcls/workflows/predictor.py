"""`Predictor`: a model that always opens its pipeline, and never the file beside it."""

from ..models.pipeline import PipelineModel as Predictor

__all__ = ["Predictor"]
