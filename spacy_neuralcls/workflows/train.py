from ..training.train import Training, train

__all__ = ["Training", "train"]
