"""Defaults that `--help` shows, kept apart from the code that is slow to import."""

DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
# The vectors that `shrink` keeps.
DEFAULT_VECTORS = 20_000
# The size of the table that `vectors` makes.
DEFAULT_WIDTH = 256
DEFAULT_WORDS = 50_000
# What `train` writes beside the pipeline.
MODEL_FILE = "model.ncls"
