"""Classifiers in one pipeline that write the same keys of `doc.cats`."""

from typing import Any

from spacy.language import Language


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
