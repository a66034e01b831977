"""What a model is told beside its labelled rows, and hands on to the next model."""

import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ...components.copies import plain_form
from ...data.labels.names import in_words
from ...messages import InputError
from ...models.corpus import NAMES_FILE
from ...models.history import NAMED_KEY
from ...models.pipeline import PipelineModel

FORMAT_VERSION = 1
# More unlabelled texts than this add time, and no accuracy.
MAX_TEXTS = 10_000
SAMPLE_TEXTS = 500


@dataclass(frozen=True)
class Brief:
    """The labels' names, and unlabelled texts of the kind that the model will meet.

    Attributes:
        names: Each label's description, which may be empty.
        texts: The unlabelled texts.
        hints: For some of those, the label that a transformer chose from the names.
    """

    names: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    hints: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, model: PipelineModel) -> "Brief":
        """Read a model's own. Without its corpus, that is only its labels."""
        if NAMED_KEY not in model.history:
            return cls()
        corpus = model.location.corpus
        if corpus is None or not (path := corpus / NAMES_FILE).is_file():
            return cls(dict.fromkeys(model.labels, ""))
        return cls.read(path)

    @classmethod
    def read(cls, path: Path) -> "Brief":
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("version") <= FORMAT_VERSION:
                return cls(**stored)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(path, f"this file is damaged ({error}).") from error
        raise InputError(path, "this file has a later format. Upgrade.")

    def to_bytes(self) -> bytes:
        return json.dumps({"version": FORMAT_VERSION} | asdict(self), indent=1).encode()

    def with_names(self, names: dict[str, str], labels: Sequence[str]) -> "Brief":
        """Add `names`, spelt as any of the `labels` that has the same words."""
        spellings = {in_words(x): x for x in labels if x not in names and in_words(x)}
        added = {}
        for name, description in names.items():
            label = name if name in labels else spellings.pop(in_words(name), name)
            added[label] = description or self.names.get(label, "")
        return replace(self, names=self.names | added)

    def with_texts(self, texts: Sequence[str], seed: int) -> "Brief":
        """Add `texts`, and keep a sample if there are too many."""
        kept = [*{plain_form(text): text for text in (*texts, *self.texts)}.values()]
        if len(kept) > MAX_TEXTS:
            kept = random.Random(seed).sample(kept, MAX_TEXTS)
        hints = {text: self.hints[text] for text in kept if text in self.hints}
        return replace(self, texts=kept, hints=hints)

    def sample(self) -> list[str]:
        """Give some text that shows the language: unlabelled, or else the names."""
        return self.texts[:SAMPLE_TEXTS] or [*map(self.meaning, self.names)]

    def meaning(self, label: str, none_label: str | None = None) -> str:
        """Say in words what a label stands for. A number or "other" says nothing."""
        parts = (
            "" if label == none_label else in_words(label),
            self.names.get(label, ""),
        )
        return ": ".join(x for x in parts if any(map(str.isalpha, x)))
