from ..prediction.parse import draw_parses, parse

__all__ = ["draw_parses", "parse"]
