from ..training.compare import Comparison, compare

__all__ = ["Comparison", "compare"]
