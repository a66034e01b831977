"""The next words that a saved language model expects."""

from ..components.language_model.pipe import NeuralLM
from ..messages import InputError
from ..models.language import borrow, open_pipeline
from ..models.loading import AnyModel
from ..models.model import check_texts


def suggest(model: AnyModel, text: str, *, count: int = 5) -> list[tuple[str, float]]:
    """List the likeliest words to follow `text`, with their probabilities.

    Args:
        model: A pipeline with one `neural_lm`, its folder or package, or the output
            of `spacy train`.
        text: The words so far.
        count: How many words to list, likeliest first.
    """
    nlp, location = open_pipeline(model)
    found = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, NeuralLM)]
    if len(found) != 1:
        cause = f"expected one neural_lm, but found {len(found)} in {nlp.pipe_names}."
        raise InputError(location.name, cause)
    (text,) = check_texts([text], nlp.max_length)
    with borrow(nlp):
        return found[0].suggest(nlp.make_doc(text), count)
