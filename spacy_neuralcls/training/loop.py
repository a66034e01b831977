"""The one training loop: spaCy's steps, on examples and weights in memory."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example, loop
from spacy.util import registry
from thinc.api import fix_random_seed

from ..components.scores import Scores

Corpus = Callable[[Language], Iterable[Example]]
# What spaCy reports of a step: its number, the losses, and any scores.
Info = dict[str, Any]


class Loop:
    """One run of the `[training]` block of an initialised pipeline.

    It trains the last component, and gives the weights that `spacy train` would. The
    components before it must be fixed, and have annotated the examples.
    """

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        self.pipe: Any = nlp.pipeline[-1][1]
        block = nlp.config.interpolate()["training"]
        self.settings = registry.resolve(block, schema=ConfigSchemaTraining)

    def steps(
        self, train: Corpus, evaluate: Callable[[], Scores]
    ) -> Iterator[tuple[Info, bool | None]]:
        """Yield each step's report, and whether it is the best so far.

        That is `None` for a step that was not evaluated.
        """
        nlp, settings = self.nlp, self.settings
        fix_random_seed(settings["seed"])
        examples = list(train(nlp))
        steps = loop.train_while_improving(
            cast(Language, _OneComponent(self.pipe)),
            settings["optimizer"],
            loop.create_train_batches(
                nlp, lambda _: examples, settings["batcher"], settings["max_epochs"]
            ),
            lambda: self.weigh(evaluate()),
            dropout=settings["dropout"],
            accumulate_gradient=settings["accumulate_gradient"],
            patience=settings["patience"],
            max_steps=settings["max_steps"],
            eval_frequency=settings["eval_frequency"],
            exclude=[],
            annotating_components=[],
            before_update=None,
        )
        return ((info, is_best) for _, info, is_best in steps)

    def train(
        self, train: Corpus, evaluate: Callable[[], Scores], *, progress: bool
    ) -> None:
        """Run every step, and keep the best. Of equal steps, that is the last."""
        with self.logger(progress=progress) as log:
            for info, is_best in self.steps(train, evaluate):
                if is_best:
                    loop.update_meta(self.settings, self.nlp, info)
                    with self.averaged_weights():
                        best = self.pipe.to_bytes(exclude=["vocab"])
                log(info if info["other_scores"] else None)
        self.pipe.from_bytes(best, exclude=["vocab"])

    def weigh(self, scores: Scores) -> tuple[float, Scores]:
        """Pair the scores with their weighted sum, which chooses the best step."""
        weights = self.settings["score_weights"].items()
        return sum((scores.get(name) or 0) * x for name, x in weights if x), scores

    def averaged_weights(self) -> Any:
        """Give a context in which the weights are the optimizer's averages, if any."""
        return self.nlp.use_params(self.settings["optimizer"].averages)

    @contextmanager
    def logger(self, *, progress: bool) -> Iterator[Callable[[Info | None], None]]:
        """Start the config's logger, and yield its function for each step."""
        stderr = sys.stderr if progress else io.StringIO()
        log, finish = self.settings["logger"](self.nlp, io.StringIO(), stderr)
        try:
            yield log
        finally:
            finish()


class _OneComponent:
    """What spaCy's loop needs of a pipeline, for one component.

    `Language.update` would copy each example and annotate it again at every step.
    """

    def __init__(self, pipe: Any) -> None:
        self.pipeline = [(pipe.name, pipe)]
        self.use_params = pipe.model.use_params
        self._pipe = pipe

    def update(
        self, examples: list[Example], *, drop: float, losses: dict, **_: Any
    ) -> None:
        self._pipe.update(examples, drop=drop, losses=losses)
