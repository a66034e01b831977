"""The next words that a saved language model expects."""

from pathlib import Path

from spacy.language import Language

from ..components.language_model.pipe import NeuralLM
from ..messages import InputError
from ..models.loading import load_pipeline


def suggest(
    model: str | Path | Language, text: str, *, count: int = 5
) -> list[tuple[str, float]]:
    """The likeliest words to follow `text`, with their probabilities.

    Args:
        model: A pipeline with one `neural_lm`, its folder or package, or the output
            of `spacy train`.
        text: The words so far.
        count: How many words to list, likeliest first.
    """
    nlp = model if isinstance(model, Language) else load_pipeline(model)
    found = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, NeuralLM)]
    if len(found) != 1:
        source = Path("the pipeline" if isinstance(model, Language) else model)
        cause = f"expected one neural_lm, but found {len(found)} in {nlp.pipe_names}."
        raise InputError(source, cause)
    return found[0].suggest(nlp.make_doc(text), count)
