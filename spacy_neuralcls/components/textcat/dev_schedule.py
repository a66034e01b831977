"""When, and on which examples, `spacy train` has `neural_textcat` calibrate itself."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import takewhile
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names
from thinc.api import Model, Optimizer


class DevSchedule:
    """Calls a function with the config's dev examples, before each evaluation.

    spaCy's loop has no callback between an update and its evaluation. But it updates a
    component once a step, and evaluates after the first update and then after every
    `eval_frequency`, so counting the updates finds the same steps.

    It first fits the topics on any `sample` of the training examples. Unless it
    `calibrates`, that is all that it does.
    """

    def __init__(
        self,
        nlp: Language,
        corpus: Callable[[Language], Iterable[Example]],
        frequency: int,
        sample: list[Example],
        calibrates: bool,
    ) -> None:
        self._nlp, self._corpus, self._frequency = nlp, corpus, frequency
        self._sample, self._calibrates, self._updates = sample, calibrates, 0

    @classmethod
    def from_config(
        cls, nlp: Language, sample: list[Example], calibrates: bool
    ) -> "DevSchedule | None":
        """Read the schedule from `nlp.config`. Without corpora, there is none."""
        config = nlp.config.interpolate()
        training = config["training"]
        try:
            (corpus,) = resolve_dot_names(config, [training["dev_corpus"]])
        except (OSError, TypeError, ValueError):
            # A reader refuses a path that is not set. `spacy train` has resolved the
            # corpora already, so this hides none of its errors.
            return None
        return cls(nlp, corpus, training["eval_frequency"], sample, calibrates)

    def after_update(
        self, pipe: Any, optimizer: Optimizer, fit: Callable[[list[Example]], object]
    ) -> None:
        """Count an update of `pipe`, and call `fit` if an evaluation comes next."""
        is_evaluated = self._updates % self._frequency == 0
        self._updates += 1
        if not is_evaluated:
            return
        with ExitStack() as stack:
            # spaCy evaluates and saves the averaged weights, if there are any.
            for each in (*_components_before(self._nlp, pipe), pipe):
                model = getattr(each, "model", None)
                if optimizer.averages and isinstance(model, Model):
                    stack.enter_context(model.use_params(optimizer.averages))
            if self._sample:
                pipe.fit_topics(annotate_for(self._nlp, pipe, self._sample))
            if self._calibrates:
                fit(annotate_for(self._nlp, pipe, self._corpus(self._nlp)))

    def __reduce__(self) -> tuple:
        # A pickled or copied component is no longer part of this training run.
        return type(None), ()


def annotate_for(
    nlp: Language, pipe: Any, examples: Iterable[Example]
) -> list[Example]:
    """Run the components before `pipe` on copies of the predicted Docs."""
    examples = list(examples)
    if not (earlier := _components_before(nlp, pipe)):
        return examples
    copies = (example.predicted.copy() for example in examples)
    docs = nlp.pipe(copies, disable=nlp.pipe_names[len(earlier) :])
    return [Example(doc, eg.reference) for doc, eg in zip(docs, examples, strict=True)]


def _components_before(nlp: Language, pipe: Any) -> list[Any]:
    components = (component for _, component in nlp.pipeline)
    return list(takewhile(lambda component: component is not pipe, components))
