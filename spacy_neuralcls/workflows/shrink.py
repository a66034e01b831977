from ..shipping.shrink import shrink

__all__ = ["shrink"]
