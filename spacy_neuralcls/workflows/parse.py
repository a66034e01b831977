"""Texts in, trees out: as brackets, or as a picture."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.util import minibatch

from ..components.parser.pipe import NAME, ConstituencyParser
from ..components.parser.pretrained import LANG
from ..components.tokenizer import use_linear_time
from ..components.tree_builder import TreeBuilder
from ..data.files.outputs import Target
from ..messages import InputError, option
from ..models.language import borrow, open_pipeline, run_pipeline
from ..models.loading import AnyModel
from ..models.location import Location
from ..models.model import check_collection, check_texts
from ..trees.drawing import brackets, draw_docs

CHUNK_TEXTS = 256
MAX_DRAWN_WORDS = 5_000


def parse(
    model: "AnyModel | None", texts: Iterable[str], *, ptb: bool = False
) -> Iterator[list[str]]:
    """Parse texts into brackets.

    Args:
        model: A pipeline that makes trees, or its folder or package. `None` is the
            English parser that ships.
        texts: The texts, which are read as the result is.
        ptb: Spell quotes, braces, slashes and stars as the Penn Treebank does.

    Yields:
        For each text, the brackets of each of its sentences.
    """
    texts = check_collection(texts)
    nlp, location = _open(model)
    read = partial(brackets, key=_spans_key(nlp, location), ptb=ptb)
    for chunk in minibatch(texts, CHUNK_TEXTS):
        yield from run_pipeline(nlp, chunk, read)


def draw_parses(
    model: "AnyModel | None",
    texts: Iterable[str],
    output: str | Path,
    *,
    force: bool = False,
    inputs: Iterable[Path] = (),
) -> None:
    """Draw the trees of all the texts in one picture.

    Args:
        model: A pipeline that makes trees, or its folder or package. `None` is the
            English parser that ships.
        texts: The texts, of at most 5,000 words together.
        output: The SVG file to write.
        force: Whether to replace `output` if it exists.
        inputs: Files that `output` must not replace, even with `force`.
    """
    texts, output = check_collection(texts), Path(output)
    nlp, location = _open(model)
    target = Target(output, force=force, inputs=[*inputs, *location.paths])
    if output.suffix.lower() != ".svg":
        raise InputError(output, "the picture is SVG, so its name must end in .svg.")
    key, docs, words = _spans_key(nlp, location), [], 0
    with borrow(nlp):
        for text in texts:
            docs.append(nlp.make_doc(*check_texts([text], nlp.max_length)))
            words += len(docs[-1])
            if words > MAX_DRAWN_WORDS:
                cause = f"a picture holds at most {MAX_DRAWN_WORDS:,} words."
                raise InputError(output, f"{cause} Give fewer.")
        if all(token.is_space for doc in docs for token in doc):
            raise InputError(output, "there are no words to draw.")
        picture = draw_docs(list(nlp.pipe(docs)), key)
    target.write_text(picture)


def _open(model: "AnyModel | None") -> tuple[Language, Location]:
    if model is None:
        model = use_linear_time(spacy.blank(LANG))
        model.add_pipe(NAME, config={"pretrained": True})
    return open_pipeline(model)


def _spans_key(nlp: Language, location: Location) -> str:
    """Return the spans key of the last component that makes trees."""
    for _, pipe in reversed(nlp.pipeline):
        if isinstance(pipe, ConstituencyParser | TreeBuilder):
            return pipe.spans_key
    raise InputError(
        location.name,
        f"there is no constituency_parser or tree_builder among {nlp.pipe_names}. "
        "Give no model, for the English parser, or train one on a file of brackets "
        f"with {option('task', 'parser')}.",
    )
