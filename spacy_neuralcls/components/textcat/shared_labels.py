"""Classifiers in one pipeline that write the same keys of `doc.cats`."""

import inspect
import warnings
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language

# For each component, the names of the last pipeline that it was checked in.
_checked: WeakKeyDictionary[Any, list[str]] = WeakKeyDictionary()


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


def warn_of_shared_labels(pipe: Any) -> None:
    """Once for each pair, in the pipeline that is now running `pipe`."""
    nlp, disabled = _running_pipeline()
    if nlp is None or len(pipeline := nlp.pipeline) == 1:
        return
    active = {name: other for name, other in pipeline if name not in disabled}
    if _checked.get(pipe) == [*active]:
        return
    _checked[pipe] = [*active]
    earlier: dict[str, set[str]] = {}
    for name, second in active.items():
        keys = written_keys(nlp, name, second)
        # Of two of our components, the later one warns.
        warner = second if isinstance(second, type(pipe)) else None
        for first, others in earlier.items():
            if pipe is (warner or active[first]) and (shared := keys & others):
                warnings.warn(
                    f"'{name}' overwrites the scores of '{first}' in doc.cats, since "
                    f"they share {len(shared)} label(s), such as {min(shared)!r}. Give "
                    f"'{name if warner else first}' a prefix.",
                    stacklevel=1,
                )
        earlier[name] = keys


def _running_pipeline() -> tuple[Language | None, Any]:
    """With the names that this call disables. A sourced component is told of none."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name in ("__call__", "pipe", "evaluate"):
            variables = frame.f_locals
            if isinstance(nlp := variables.get("self"), Language):
                return nlp, variables.get("disable", ())
    return None, ()
