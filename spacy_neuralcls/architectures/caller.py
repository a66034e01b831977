"""The package's one reading of the call stack: whether labels are exclusive.

Stock `textcat` and `textcat_multilabel` do not tell their model, and the ten examples
that they show it cannot. A softmax must not silently train on several labels a text.
"""

import inspect

from spacy.pipeline import MultiLabel_TextCategorizer, TextCategorizer
from thinc.api import Model


def is_multi_label(model: Model, configured: bool | None) -> bool:
    """Follow the stock component that is initialising `model`, or else the config."""
    if (pipe := _initializing_textcat(model)) is None:
        return bool(configured)
    needed = isinstance(pipe, MultiLabel_TextCategorizer)
    if configured not in (None, needed):
        labels = "not exclusive" if needed else "exclusive"
        factory = "textcat" if needed else "textcat_multilabel"
        raise ValueError(
            f"{model.name}: exclusive_classes is {str(needed).lower()}, but the labels "
            f"of '{pipe.name}' are {labels}. Remove the setting, or use the {factory} "
            "factory."
        )
    return needed


def _initializing_textcat(model: Model) -> TextCategorizer | None:
    """Find the stock classifier that holds `model` and is initialising it."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "initialize":
            pipe = frame.f_locals.get("self")
            if isinstance(pipe, TextCategorizer) and model in pipe.model.walk():
                return pipe
    return None
