"""The HTTP service. It needs the extra `serve`, but neither spaCy nor torch."""
