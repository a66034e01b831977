"""Classifiers in one pipeline that write the same keys of `doc.cats`."""

import warnings
from typing import Any

from spacy.language import Language

from ...architectures.caller import running_pipeline


def written_keys(nlp: Language, name: str, pipe: Any) -> set[str]:
    if "doc.cats" not in nlp.get_pipe_meta(name).assigns:
        return set()
    prefix = getattr(pipe, "prefix", "")
    return {prefix + label for label in getattr(pipe, "labels", ())}


def is_overwritten(nlp: Language, pipe: Any) -> bool:
    """Whether a later component replaces one of this one's scores."""
    later: set[str] = set()
    for name, other in reversed(nlp.pipeline):
        if other is pipe:
            return bool(later and later & written_keys(nlp, name, pipe))
        later |= written_keys(nlp, name, other)
    return False


class SharedLabelCheck:
    """Warns once for each pair of classifiers, in the pipeline that is running."""

    def __init__(self) -> None:
        self._checked_names: list[str] = []

    def warn(self, pipe: Any) -> None:
        nlp, disabled = running_pipeline()
        if nlp is None or len(pipeline := nlp.pipeline) == 1:
            return
        active = {name: other for name, other in pipeline if name not in disabled}
        if self._checked_names != list(active):
            self._checked_names = list(active)
            _warn_of_pairs(nlp, active, pipe)


def _warn_of_pairs(nlp: Language, active: dict[str, Any], pipe: Any) -> None:
    earlier: dict[str, set[str]] = {}
    for name, second in active.items():
        keys = written_keys(nlp, name, second)
        # Of two of our components, the later one warns.
        second_is_ours = isinstance(second, type(pipe))
        for first, others in earlier.items():
            owner = name if second_is_ours else first
            if pipe is active[owner] and (shared := keys & others):
                warnings.warn(
                    f"'{name}' overwrites the scores of '{first}' in doc.cats, since "
                    f"they share {len(shared)} label(s), such as {min(shared)!r}. Give "
                    f"'{owner}' a prefix.",
                    stacklevel=1,
                )
        earlier[name] = keys
