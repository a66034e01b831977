"""Self-contained HTML pages: inline CSS and SVG, no scripts and no network."""

from .page import render_report
from .rendering import render

__all__ = ["render", "render_report"]
