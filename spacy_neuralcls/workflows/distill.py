from ..distillation.distill import Distillation, distill
from ..distillation.standings import Standing

__all__ = ["Distillation", "Standing", "distill"]
