from ..prediction.suggest import suggest

__all__ = ["suggest"]
