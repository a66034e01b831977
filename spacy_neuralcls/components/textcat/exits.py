"""How `neural_textcat` fits its early exit, and predicts with it."""

from dataclasses import dataclass

import numpy as np
from spacy.tokens import Doc

from ...architectures.classifier import Classifier
from ...architectures.engine.text_reader import text_of
from ...runtime.early_exit import EarlyExit, can_exit
from ...runtime.reference import Outputs
from .exit_fitting import MIN_TEXTS, fit_early_exit
from .labeller import Labeller
from .settings import Settings

# Its name in the calibration, of which it is a part.
KEY = "early_exit"


@dataclass(frozen=True)
class Exits:
    """A component's early exit. With one, it predicts by the engine even on a GPU."""

    settings: Settings
    classifier: Classifier
    labeller: Labeller

    @property
    def current(self) -> EarlyExit | None:
        saved = (self.labeller.cfg["calibration"] or {}).get(KEY)
        if saved is None or not self._is_allowed:
            return None
        return EarlyExit(**saved | {"bias": np.array(saved["bias"], np.float32)})

    def predict(self, docs: list[Doc]) -> Outputs:
        """Predict the network's logits, or their estimate, and the n-grams' scores."""
        if (early_exit := self.current) is None:
            return self.classifier.predict_logits(docs)
        engine = self.classifier.engine(docs[0].vocab, on_cpu=True)
        logits, scores = engine.run_texts([*map(text_of, docs)], early_exit=early_exit)
        assert logits is not None
        return self.classifier.check_finite(logits), scores

    def fit(self, docs: list[Doc], member_logits: np.ndarray) -> bool:
        """Add an exit to a new calibration, and return whether one was found.

        Args:
            docs: Held-out texts.
            member_logits: Their logits with no exit.
        """
        # A repeated text is no more evidence, and a blank one is none.
        rows = {text: i for i, doc in enumerate(docs) if (text := text_of(doc).strip())}
        # Any fourth member, such as feature columns, could overturn a sure text.
        if not self._is_allowed or len(rows) < MIN_TEXTS or len(member_logits) > 3:
            return False
        engine = self.classifier.engine(docs[0].vocab, on_cpu=True)
        if not (engine.normalizes and can_exit(engine.network, engine.ngrams)):
            return False
        plain = EarlyExit.glance(len(self.labeller.labels))
        glances, _ = engine.run_texts([*rows], early_exit=plain)
        assert glances is not None
        network, ngrams, _ = member_logits[:, [*rows.values()]]
        calibration = self.labeller.cfg["calibration"]
        found = fit_early_exit(glances, network, ngrams, calibration["blend"])
        if found is not None:
            calibration[KEY] = vars(found) | {"bias": found.bias.tolist()}
        return found is not None

    def forget(self) -> None:
        """Drop the exit, whose margin holds only for the weights of its time."""
        if KEY in (calibration := self.labeller.cfg["calibration"] or {}):
            kept = {name: part for name, part in calibration.items() if name != KEY}
            self.labeller.cfg["calibration"] = kept

    @property
    def _is_allowed(self) -> bool:
        """Only the best label is safe from an exit, so it must be the whole answer."""
        settings = self.settings
        return (
            settings.early_exit
            and self.labeller.task == "textcat"
            and settings.precision is None
            and not (self.classifier.topics or {}).get("always_apply")
            and settings.none_label is None
        )
