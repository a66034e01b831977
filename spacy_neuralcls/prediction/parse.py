"""Texts in, trees out: as brackets, or as a picture."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..components.parser.pipe import ConstituencyParser
from ..components.tree_builder import TreeBuilder
from ..data.files.outputs import atomic_output, check_output
from ..messages import InputError
from ..pipelines.loading import load_pipeline
from ..runtime.model import check_collection
from ..trees import Constituent, Tree, format_tree
from ..trees.drawing import caption, classified_trees, draw_docs

CHUNK_TEXTS = 256
MAX_DRAWN_WORDS = 5_000


def parse(model: str | Path | Language, texts: Iterable[str]) -> Iterator[list[str]]:
    """For each text, the brackets of each of its sentences."""
    check_collection(texts)
    nlp, key = _load(model)
    for chunk in minibatch(texts, CHUNK_TEXTS):
        # The zone forgets this chunk's words, so no Doc may outlive it.
        with nlp.memory_zone():
            parses = [brackets(doc, key) for doc in nlp.pipe(chunk)]
        yield from parses


def draw_parses(
    model: str | Path | Language,
    texts: Iterable[str],
    output: str | Path,
    *,
    force: bool = False,
    inputs: Iterable[Path] = (),
) -> None:
    """Write the trees of all the texts to one SVG file, which is none of `inputs`."""
    check_collection(texts)
    check_output(output := Path(output), force=force, inputs=inputs)
    if output.suffix.lower() != ".svg":
        cause = "the picture is SVG, so its name must end in .svg."
        raise InputError(output, None, cause)
    nlp, key = _load(model)
    docs, words = [], 0
    for text in texts:
        docs.append(nlp.make_doc(text))
        if (words := words + len(docs[-1])) > MAX_DRAWN_WORDS:
            cause = f"a picture holds at most {MAX_DRAWN_WORDS:,} words. Give fewer."
            raise InputError(output, None, cause)
    if all(token.is_space for doc in docs for token in doc):
        raise InputError(output, None, "there are no words to draw.")
    with atomic_output(output) as draft:
        draft.write_text(draw_docs(list(nlp.pipe(docs)), key), "utf-8")


def brackets(doc: Doc, key: str) -> list[str]:
    """A node that a classifier has labelled reads like NP:positive."""
    lines = []
    for tree, classes in classified_trees(doc, key):
        nodes = zip(tree.constituents, classes, strict=True)
        shown = (Constituent(s, e, caption(x, kind)) for (s, e, x), kind in nodes)
        lines.append(format_tree(Tree(tree.words, tuple(shown))))
    return lines


def _load(model: str | Path | Language) -> tuple[Language, str]:
    """The pipeline, and where the last of its makers of trees writes."""
    nlp = model if isinstance(model, Language) else load_pipeline(model)
    for _, pipe in reversed(nlp.pipeline):
        if isinstance(pipe, ConstituencyParser | TreeBuilder):
            return nlp, pipe.spans_key
    raise InputError(
        Path("the pipeline" if isinstance(model, Language) else model),
        None,
        f"there is no constituency_parser or tree_builder among {nlp.pipe_names}. "
        "Train one with: neuralcls train TREES.ptb --task parser",
    )
