from ..data.convert import Format, convert

__all__ = ["Format", "convert"]
