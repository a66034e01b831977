from ..shipping.export import export

__all__ = ["export"]
