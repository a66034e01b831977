"""Self-contained HTML pages: inline CSS and SVG, no scripts and no network."""
