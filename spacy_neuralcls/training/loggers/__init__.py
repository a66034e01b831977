"""Loggers for spaCy's training loop."""
