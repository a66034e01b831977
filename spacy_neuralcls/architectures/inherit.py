"""Starting a new pipeline from the weights of an earlier one."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import spacy
import torch
from spacy.language import Language
from spacy.pipeline import Tagger
from spacy.util import registry

from .bridge.shim import torch_shim
from .embed.layer import reset_weights

NAME = "spacy_neuralcls.inherit_weights.v1"


@registry.callbacks(NAME)
def create_inherit_weights(source: str) -> Callable[[Language], Language]:
    """Make a callback that copies weights. Unlike sourcing, it allows new labels."""
    return partial(_inherit, source)


def _inherit(source: str, nlp: Language) -> Language:
    # Both pipelines end in the component, whatever it is called.
    inherit_weights(source, nlp.pipeline[-1][1])
    return nlp


def inherit_weights(source: str, new: Any, *, only_vectors: bool = False) -> None:
    """Give the initialised component `new` the weights of the last one in `source`."""
    old = cast(Any, spacy.load(source, exclude=["vocab"]).pipeline[-1][1])
    position = {label: i for i, label in enumerate(new.label_data)}
    if missing := [label for label in old.label_data if label not in position]:
        raise ValueError(f"{NAME}: {source} has labels that are not here: {missing}.")
    rows = [position[label] for label in old.label_data]
    tagger = isinstance(new, Tagger)
    for ref in ("tok2vec",) if tagger else ("embed", "encode"):
        new.model.get_ref(ref).from_bytes(old.model.get_ref(ref).to_bytes())
    if tagger:
        for name in ("W", "b"):
            weights = old.model.get_ref("softmax").get_param(name)
            new.model.get_ref("softmax").get_param(name)[rows] = weights
        return
    if only_vectors:
        # The shapes follow the vectors, so the layers are loaded first and then reset.
        for node in new.model.walk():
            reset_weights(node)
        return
    old_output, output = (
        torch_shim(pipe.model.get_ref("output_layer")).module.linear
        for pipe in (old, new)
    )
    with torch.no_grad():
        output.weight[rows], output.bias[rows] = old_output.weight, old_output.bias
