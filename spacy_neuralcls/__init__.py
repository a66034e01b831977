"""Small neural text classifiers and taggers for spaCy."""

__version__ = "0.1.0"
