"""Texts in, trees out: as brackets, or as a picture."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.util import minibatch

from ..components.parser.pipe import ConstituencyParser
from ..components.tree_builder import TreeBuilder
from ..data.files.outputs import Target
from ..messages import InputError, option
from ..models.loading import load_pipeline
from ..models.model_files import model_inputs
from ..runtime.model import check_collection
from ..trees.drawing import brackets, draw_docs

CHUNK_TEXTS = 256
MAX_DRAWN_WORDS = 5_000


def parse(
    model: str | Path | Language, texts: Iterable[str], *, ptb: bool = False
) -> Iterator[list[str]]:
    """Parse texts into brackets.

    Args:
        model: A pipeline that makes trees, or its folder or package.
        texts: The texts, which are read as the result is.
        ptb: Spell quotes, braces, slashes and stars as the Penn Treebank does.

    Yields:
        For each text, the brackets of each of its sentences.
    """
    check_collection(texts)
    nlp, key = _load(model)
    for chunk in minibatch(texts, CHUNK_TEXTS):
        # The zone forgets this chunk's words, so no Doc may outlive it.
        with nlp.memory_zone():
            parses = [brackets(doc, key, ptb=ptb) for doc in nlp.pipe(chunk)]
        yield from parses


def draw_parses(
    model: str | Path | Language,
    texts: Iterable[str],
    output: str | Path,
    *,
    force: bool = False,
    inputs: Iterable[Path] = (),
) -> None:
    """Draw the trees of all the texts in one picture.

    Args:
        model: A pipeline that makes trees, or its folder or package.
        texts: The texts, of at most 5,000 words together.
        output: The SVG file to write.
        force: Whether to replace `output` if it exists.
        inputs: Files that `output` must not replace, even with `force`.
    """
    check_collection(texts)
    output = Path(output)
    target = Target(output, force=force, inputs=[*inputs, *model_inputs(model)])
    if output.suffix.lower() != ".svg":
        raise InputError(output, "the picture is SVG, so its name must end in .svg.")
    nlp, key = _load(model)
    docs, words = [], 0
    for text in texts:
        docs.append(nlp.make_doc(text))
        words += len(docs[-1])
        if words > MAX_DRAWN_WORDS:
            cause = f"a picture holds at most {MAX_DRAWN_WORDS:,} words. Give fewer."
            raise InputError(output, cause)
    if all(token.is_space for doc in docs for token in doc):
        raise InputError(output, "there are no words to draw.")
    with target.publish() as draft:
        draft.write_text(draw_docs(list(nlp.pipe(docs)), key), "utf-8")


def _load(model: str | Path | Language) -> tuple[Language, str]:
    """The pipeline, and the spans key of its last component that makes trees."""
    nlp = model if isinstance(model, Language) else load_pipeline(model)
    for _, pipe in reversed(nlp.pipeline):
        if isinstance(pipe, ConstituencyParser | TreeBuilder):
            return nlp, pipe.spans_key
    raise InputError(
        Path("the pipeline" if isinstance(model, Language) else model),
        f"there is no constituency_parser or tree_builder among {nlp.pipe_names}. "
        f"Train one on a file of brackets, with {option('task', 'parser')}.",
    )
