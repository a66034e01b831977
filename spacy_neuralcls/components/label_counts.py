"""A section of `spacy debug data`, which knows only spaCy's own components."""

from collections import Counter

from wasabi import msg

from ..messages import listed

# That of spaCy's own checks.
FEW_EXAMPLES = 50
SHOWN = 20


def print_label_counts(component: str, counts: Counter[str], note: str) -> None:
    msg.divider(component)
    msg.info(note)
    shown = ", ".join(f"{label!r} ({n:,})" for label, n in counts.most_common(SHOWN))
    msg.info(f"{len(counts):,} label(s) in the training data", shown)
    if rare := [label for label, count in counts.items() if count < FEW_EXAMPLES]:
        msg.warn(f"Fewer than {FEW_EXAMPLES} examples of {listed(rare)}")
