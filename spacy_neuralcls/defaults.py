"""Defaults that `--help` shows, kept apart from the code that is slow to import."""

# The encoder that `distill` fine-tunes, the larger one that it uses frozen on few rows,
# and the one for other languages than English.
DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
FEW_ROWS_TEACHER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The vectors that `shrink` keeps.
DEFAULT_VECTORS = 20_000
# The size of the table that `vectors` makes, and of the lexicon of `pretrain`.
DEFAULT_WIDTH = 256
DEFAULT_WORDS = 50_000
# The passes of `pretrain` over its texts.
DEFAULT_EPOCHS = 10
# What `train` writes beside the pipeline.
MODEL_FILE = "model.ncls"
