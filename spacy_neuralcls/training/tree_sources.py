"""The components that give a tree encoder its trees."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import DependencyParser
from spacy.util import is_package

from ..architectures.excerpts import has_listener
from ..components.parser.pipe import NAME as CONSTITUENCY_PARSER
from ..components.parser.pipe import ConstituencyParser
from ..components.parser.pretrained import LANG
from ..components.parser_loading import SHIPPED_SETTINGS
from ..data.cells import NUMBER
from ..data.dataset import Dataset
from ..messages import InputError, Report, listed, option
from ..models.language import load_pipeline
from ..models.location import BEST_FOLDER
from ..trees.shapes import SHAPES
from ..trees.spans import DEFAULT_KEY
from .vectors import literal

GOLD, PARSER = "gold", "parser"
# What a component would add to the score that chooses the best step.
SCORES = {
    "sentencizer": ("sents_f", "sents_p", "sents_r"),
    "constituency_parser": ("bracket_f", "bracket_p", "bracket_r"),
    "parser": ("dep_uas", "dep_las", "sents_f", "sents_p", "sents_r"),
}


@dataclass(frozen=True)
class TreeSource:
    """The config blocks that make trees.

    Attributes:
        components: The blocks, by name.
        gold: Whether train and dev must have trees, and are read with their own tokens.
        own_trees: Whether a training row that has trees keeps them.
        vectors: The pipeline whose vectors the components need.
    """

    components: dict[str, dict[str, Any]] = field(
        default_factory=lambda: {"tree_builder": {"factory": "tree_builder"}}
    )
    gold: bool = False
    own_trees: bool = False
    vectors: str | None = None

    @property
    def frozen(self) -> list[str]:
        return [
            name
            for name, block in self.components.items()
            if "factory" not in block or block.get("pretrained")
        ]

    @property
    def scores(self) -> list[str]:
        return [score for name in self.components for score in SCORES.get(name, ())]


def shipped_parser(earlier: Path | None = None) -> TreeSource:
    """Take trees from the English parser, or from an `earlier` model's copy of it."""
    block: dict[str, Any] = {"factory": CONSTITUENCY_PARSER, **SHIPPED_SETTINGS}
    if earlier is not None:
        block = {"source": literal(earlier)}
    return TreeSource({CONSTITUENCY_PARSER: block}, own_trees=True)


def find_trees(name: str | Path | None, lang: str, report: Report) -> TreeSource | None:
    """Find the components that the option `trees` names. `None` is balanced trees."""
    if name is None:
        return shipped_parser() if lang == LANG else None
    if name == GOLD and lang == LANG:
        return replace(shipped_parser(), gold=True, own_trees=False)
    if name == GOLD:
        block = {"factory": "tree_builder", "overwrite": False}
        return TreeSource({"tree_builder": block}, gold=True)
    if name in SHAPES:
        return TreeSource({"tree_builder": {"factory": "tree_builder", "source": name}})
    if name != PARSER:
        return _from_pipeline(name, lang)
    if any(Path(PARSER, part).exists() for part in ("meta.json", BEST_FOLDER)):
        report(f"Taking the trees from the pipeline in the folder {PARSER}.")
        return _from_pipeline(name, lang)
    if lang != LANG:
        raise ValueError(
            f"{option('trees', PARSER)} is the English parser, but {option('lang')} is "
            f"{lang}. Give the folder of a parser for that language, or leave "
            f"{option('trees')} out for balanced trees."
        )
    return shipped_parser()


def _from_pipeline(name: str | Path, lang: str) -> TreeSource:
    path = Path(name)
    if not path.exists() and not is_package(str(name)):
        choices = ", ".join([PARSER, *SHAPES, GOLD])
        cause = f"{option('trees')} takes {choices} or a parser's pipeline."
        raise InputError(path, cause)
    nlp = load_pipeline(name)
    if nlp.lang != lang:
        raise InputError(path, f"it parses {nlp.lang}, but {option('lang')} is {lang}.")
    assert nlp.path is not None
    location = str(nlp.path.resolve())
    if not (components := _parser_blocks(nlp, location)):
        cause = (
            f'no constituency_parser in it writes doc.spans["{DEFAULT_KEY}"], and it '
            "has no dependency parser."
        )
        raise InputError(path, cause)
    return TreeSource(components, vectors=location if len(nlp.vocab.vectors) else None)


def _parser_blocks(nlp: Language, location: str) -> dict[str, dict[str, Any]]:
    def sourced(pipe: ConstituencyParser | DependencyParser) -> dict[str, Any]:
        block: dict[str, Any] = {"source": literal(location), "component": pipe.name}
        if has_listener(pipe.model):
            block["replace_listeners"] = ["model.tok2vec"]
        return block

    for _, pipe in nlp.pipeline:
        if isinstance(pipe, ConstituencyParser) and pipe.spans_key == DEFAULT_KEY:
            sentencizer = {"factory": "sentencizer"}
            return {"sentencizer": sentencizer, "constituency_parser": sourced(pipe)}
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, DependencyParser):
            builder = {"factory": "tree_builder", "source": "dependencies"}
            return {"parser": sourced(pipe), "tree_builder": builder}
    return {}


def review_phrases(data: Dataset, report: Report) -> None:
    """Refuse data without labelled phrases, and say which labels are left out."""
    counts = Counter(
        span.label_
        for doc in data.docs
        for span in doc.spans.get(DEFAULT_KEY, ())
        if len(span) < len(doc) and span.label_
    )
    numeric = data.task == "regression"
    used = [x for x in counts if (NUMBER.fullmatch(x) if numeric else x in data.labels)]
    if not used:
        cause = f"{option('phrases')} needs trees whose nodes have the texts' labels."
        raise InputError(data.path, cause)
    report(f"Found {sum(counts[label] for label in used):,} labelled phrase(s).")
    if others := sorted(set(counts).difference(used)):
        report(f"Left out phrases with a label that no text has: {listed(others)}.")
