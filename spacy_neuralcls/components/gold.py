"""What a gold Doc says about its labels: which are known, and who gave them."""

import math
from collections.abc import Iterable
from typing import Any, Literal

from spacy.tokens import Doc

LabelSource = Literal["person", "teacher", "name"]

# In `doc.user_data`: who gave the labels. Without it, a person did.
SOURCE_KEY = "label_source"
# In `doc.user_data`: true if the labels that `doc.cats` leaves out do not apply. It
# saves listing thousands of zeros in every Doc.
COMPLETE_KEY = "complete_cats"
# In `doc.user_data`: for a text that is its label's name, how much likeness to it
# counts in the n-gram model. It is 0 for a text that was made up from the name.
PRIOR_KEY = "name_prior"
# In `doc.user_data`: true if its label cells were empty, which was read as no label.
BLANK_KEY = "blank_cats"
# In `doc.user_data`, also of a Doc to predict: its feature columns' values, by name.
FEATURES_KEY = "features"


def feature_cells(doc: Doc) -> dict[str, Any]:
    """Get a Doc's value in each feature column that it has."""
    cells = doc.user_data.get(FEATURES_KEY)
    return cells if isinstance(cells, dict) else {}


def with_features(doc: Doc, gold: Doc) -> Doc:
    """Give an input the feature columns of its gold Doc, which spaCy's readers drop."""
    if cells := feature_cells(gold):
        doc.user_data[FEATURES_KEY] = cells
    return doc


def label_source(doc: Doc) -> LabelSource:
    """Say who labelled a Doc: a person, a teacher model, or the labels' names."""
    return doc.user_data.get(SOURCE_KEY, "person")


def set_label_source(docs: Iterable[Doc], source: LabelSource) -> None:
    """Record who labelled the Docs."""
    for doc in docs:
        doc.user_data[SOURCE_KEY] = source


def is_complete(doc: Doc) -> bool:
    """Say whether the labels that `doc.cats` leaves out count as 0."""
    return bool(doc.user_data.get(COMPLETE_KEY))


def label_value(doc: Doc, label: str) -> float | None:
    """Get a multi-label Doc's value for a label, or `None` if that is unknown."""
    value = doc.cats.get(label, 0.0 if is_complete(doc) else None)
    return None if value is None or math.isnan(value) else value
