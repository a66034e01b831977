"""Sizes past which a file is refused. `docs/guides/data.md` lists them."""

# spaCy's own default limit for one text.
MAX_TEXT_CHARS = 1_000_000
MAX_LINE_CHARS = 100_000_000
MAX_COLUMNS = 16_384
MAX_LABELS = 10_000
MAX_LABEL_CHARS = 1_000

# A labelled file is held in memory, however small it is when compressed.
MAX_ROWS = 10_000_000
MAX_TOTAL_CHARS = 1_000_000_000
# A teacher labels each of these, and its student trains on all in memory.
MAX_TRANSFER_TEXTS = 1_000_000
# For `textcat_multilabel`, every Doc lists every label.
MAX_ROWS_TIMES_LABELS = 100_000_000
# For what must be unpacked at once: a part of a workbook, a Parquet column chunk.
MAX_UNPACKED_BYTES = 1_000_000_000


def text_limit(labels: int) -> int:
    """Give the most texts of a transfer set, in which each has every label's score."""
    return min(MAX_TRANSFER_TEXTS, MAX_ROWS_TIMES_LABELS // labels)
