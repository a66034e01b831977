"""A teacher's accuracy in a small network: `neuralcls distill`."""

from .run import Distillation, distill
from .standings import Standing

__all__ = ["Distillation", "Standing", "distill"]
