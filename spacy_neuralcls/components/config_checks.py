"""Checks for `spacy train`, which shows a config's errors without a traceback."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.initialize import load_vectors_into_model
from spacy.util import get_package_path, is_package, load_meta, registry
from thinc.api import ConfigValidationError

REQUIRE_LABELS = "spacy_neuralcls.require_labels.v1"


class SourceCheck:
    """Checks a pipeline that a later component is sourced from, and loads its vectors.

    It is a component because spaCy runs nothing else that can read `[paths]` before
    it sources one. It leaves the pipeline when that is initialised.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        path: str | None,
        component: str,
        vectors: str | None,
    ) -> None:
        self.name = name
        check_source(nlp, path, component, vectors)

    def __call__(self, doc: Doc) -> Doc:
        return doc

    def initialize(self, get_examples: Any, *, nlp: Language) -> None:
        nlp.remove_pipe(self.name)


def check_source(
    nlp: Language, path: str | None, component: str, vectors: str | None
) -> None:
    """Refuse a pipeline without `component`. Load its vectors unless given some."""
    title = f"Cannot source the component '{component}'"
    if path is None:
        raise _error(title, "Give a pipeline that has one, as --paths.parser PATH.")
    folder = get_package_path(path) if is_package(path) else Path(path)
    if not (folder / "meta.json").is_file():
        best = folder / "model-best"
        hint = f" Did you mean {best}?" if best.is_dir() else ""
        cause = f"{path} is neither a pipeline's folder nor an installed package."
        raise _error(title, cause + hint)
    meta = load_meta(folder / "meta.json")
    if component not in (names := meta.get("components", [])):
        raise _error(title, f"{path} has only {', '.join(names) or 'a tokenizer'}.")
    if vectors is None and meta.get("vectors", {}).get("width"):
        load_vectors_into_model(nlp, path)


@registry.callbacks(REQUIRE_LABELS)
def create_require_labels(
    component: str, then: Callable[[Language], Language] | None = None
) -> Callable[[Language], Language]:
    """Make a callback for `[initialize.after_init]` that refuses unlabelled data.

    spaCy's `ner` would train on it without a word. `then` is a callback to run next.
    """
    return partial(_require_labels, component, then)


def _require_labels(
    component: str, then: Callable[[Language], Language] | None, nlp: Language
) -> Language:
    if not getattr(nlp.get_pipe(component), "labels", ()):
        raise _error(
            f"The training data has no labels for '{component}'",
            "Check --paths.train. Entities must be in each Doc's doc.ents, as "
            "'spacy convert' puts them.",
        )
    return then(nlp) if then else nlp


def _error(title: str, cause: str) -> ConfigValidationError:
    return ConfigValidationError(title=title, desc=cause)
