from ..architectures.excerpts import tree_keys

__all__ = ["tree_keys"]
