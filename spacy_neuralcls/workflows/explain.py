from ..prediction.explain import explain
from ..prediction.explanation import Explanation

__all__ = ["Explanation", "explain"]
