"""What `train --from` takes over from an earlier model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from thinc.api import Config

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.inherit import NAME as INHERIT
from ..architectures.own_vectors import vector_holders
from ..architectures.tok2vec import NAME as TOK2VEC
from ..data.dataset import Dataset, read_dataset
from ..data.files import InputError, listed
from ..data.options import ReadOptions
from ..data.split import doc_labels, split_dataset, subset
from .archs import Arch, nearest_arch
from .fitting import Splits
from .models import Trained, load_trained
from .recipe import Recipe
from .vectors import literal

Report = Callable[[str], None]

SIDES = ("train", "dev")
# Fewer new rows than this all go to training.
MIN_ROWS_TO_SPLIT = 10


@dataclass(frozen=True)
class Earlier:
    """`network` is the config block of its `Classifier` or `Tok2Vec`."""

    path: Path
    trained: Trained
    network: dict[str, Any]

    @classmethod
    def load(cls, model: str | Path) -> "Earlier":
        trained = load_trained(model)
        nlp = trained.nlp
        assert nlp.path is not None
        components = nlp.config.interpolate()["components"]
        *before, last = (components[name] for name in nlp.component_names)
        network = last.get("model", {})
        network = network.get("tok2vec", network)
        needs = [(each["factory"], each.get("source")) for each in before]
        if network.get("@architectures") not in (*CLASSIFIERS, TOK2VEC) or (
            needs not in ([], [("tree_builder", "balanced")])
            or trained.task == "parser"
        ):
            cause = (
                "--from takes a classifier or tagger with one of this package's "
                "encoders and, at most, balanced trees. Continue others with spacy "
                "train, by sourcing."
            )
            raise InputError(Path(model), None, cause)
        return cls(nlp.path.resolve(), trained, network)

    @property
    def arch(self) -> Arch:
        return nearest_arch(self.network)

    @property
    def holds_vectors(self) -> bool:
        """Whether vectors come with its weights."""
        return any(vector_holders(self.trained.nlp))

    def recipe(self, recipe: Recipe, **given: object) -> Recipe:
        """`recipe` with this model's network. What was `given` must agree with it."""
        nlp = self.trained.nlp
        fixed = {"arch": self.arch, "lang": nlp.lang, "task": self.trained.task}
        for name, value in fixed.items():
            if given[name] not in (None, value):
                cause = f"its {name} is {value}, which --{name} cannot change."
                raise InputError(self.path, None, cause)
        if recipe.vectors and not (nlp.vocab.vectors.shape[0] or self.holds_vectors):
            cause = "it was trained without vectors, which --vectors cannot change."
            raise InputError(self.path, None, cause)
        settings = getattr(self.trained.pipe, "settings", None)
        return replace(
            recipe,
            arch=self.arch,
            lang=str(nlp.lang),
            vectors=str(self.path) if nlp.vocab.vectors.shape[0] else None,
            precision=recipe.precision or (settings and settings.precision),
            phrases=recipe.phrases or bool(settings and settings.phrases),
            balance=recipe.balance
            or bool(settings and settings.class_weights == "balanced"),
        )

    def apply(self, config: Config) -> None:
        component = config["components"][config["nlp"]["pipeline"][-1]]
        if self.trained.task == "tagger":
            component["model"]["tok2vec"] = self.network
        else:
            component["model"] = self.network | {"exclusive_classes": None}
        callback = {"@callbacks": INHERIT, "source": literal(self.path)}
        config["initialize"]["after_init"] = callback

    def read(self, source: Path, options: ReadOptions, report: Report) -> Dataset:
        """The new file. It may hold just one label, since the model has others."""
        model = self.trained
        return read_dataset(
            source,
            model.nlp,
            options,
            task=model.task,
            known_labels=model.labels if model.task == "regression" else None,
            spellings=model.labels,
            remembered=model.read_options,
            report=report,
        )

    def split(self, data: Dataset, seed: int, report: Report) -> Splits:
        """Rows keep their earlier side, so that dev holds nothing already learned."""
        side = {doc.text: name for name in SIDES for doc in self._corpus(name)}
        old = {
            name: [i for i, doc in enumerate(data.docs) if side.get(doc.text) == name]
            for name in (*SIDES, None)
        }
        new = subset(data, old[None])
        if old["dev"] and len(new.docs) < MIN_ROWS_TO_SPLIT:
            halves = new, subset(data, [])
        else:
            halves = split_dataset(new if new.docs else data, seed=seed, report=report)
            if not new.docs:
                return halves
        train, dev = (
            _extend(half, [(data.lines[i], data.docs[i]) for i in old[name]])
            for half, name in zip(halves, SIDES, strict=True)
        )
        return train, dev

    def rehearse(self, data: Splits, report: Report) -> Splits:
        """`data`, with the earlier rows of any label that it lacks."""
        absent = set(self.trained.labels).difference(data[0].labels)
        if not absent or data[0].task == "regression":
            return data
        texts = {doc.text for half in data for doc in half.docs}
        added = [
            [
                (0, doc)
                for doc in self._corpus(name)
                if doc.text not in texts
                and absent.intersection(doc_labels(doc, data[0].task))
            ]
            for name in SIDES
        ]
        lack = f"The file has no rows of {listed(sorted(absent))}"
        if count := sum(map(len, added)):
            report(f"{lack}, so {count:,} of the earlier model's rows are added.")
        else:
            report(f"Warning: {lack}, so the model will forget them. Add some.")
        return _extend(data[0], added[0]), _extend(data[1], added[1])

    def _corpus(self, side: str) -> list[Doc]:
        nlp = self.trained.nlp
        path = nlp.config.interpolate()["paths"].get(side)
        if not (path and Path(path).is_file()):
            return []
        return list(DocBin().from_disk(path).get_docs(nlp.vocab))


def _extend(data: Dataset, rows: list[tuple[int, Doc]]) -> Dataset:
    docs = data.docs + [doc for _, doc in rows]
    return replace(data, docs=docs, lines=data.lines + [line for line, _ in rows])
