from ..distillation.make_vectors import make_vectors

__all__ = ["make_vectors"]
