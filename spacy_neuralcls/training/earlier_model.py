"""The network and settings that training takes over from an earlier model."""

from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from thinc.api import Config

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.embed.layer import embed_v3
from ..architectures.embed.state import Embedding
from ..architectures.inherit import NAME as INHERIT
from ..architectures.tok2vec import NAMES as TOK2VECS
from ..data.dataset import Dataset, read_dataset
from ..data.files.inputs import Inputs
from ..data.labels.spellings import fold
from ..data.options import ReadOptions, rename_option
from ..messages import InputError, Report, listed, option
from ..models.corpus import BASE_FILE
from ..models.location import CORPUS
from ..models.pipeline import PipelineModel
from .archs import TUNING, Arch, Block
from .config import initialize_block
from .options import TrainingOptions
from .recipe import Recipe
from .tree_sources import TreeSource, shipped_parser
from .vectors import literal


@dataclass(frozen=True)
class EarlierModel:
    """A model to continue. `network` is its `Classifier` or `Tok2Vec` config block."""

    path: Path
    trained: PipelineModel
    network: Block
    tree_source: TreeSource | None

    @classmethod
    def load(cls, model: str | Path) -> "EarlierModel":
        trained = PipelineModel(model)
        nlp = trained.nlp
        assert nlp.path is not None
        components = nlp.config.interpolate()["components"]
        *before, last = (components[name] for name in nlp.component_names)
        network = last.get("model", {})
        network = network.get("tok2vec", network)
        needs = [(each["factory"], each.get("source")) for each in before]
        # The shipped parser finds sentences itself.
        parsers = [each for each in before if each["factory"] != "sentencizer"]
        parses = [each.get("pretrained") for each in parsers] == [True]
        if network.get("@architectures") not in (*CLASSIFIERS, *TOK2VECS) or (
            not (parses or needs in ([], [("tree_builder", "balanced")]))
            or trained.task == "parser"
        ):
            raise InputError(
                Path(model),
                f"{option('start_from')} takes a classifier or tagger with one of this "
                "package's encoders and, at most, balanced trees or the English "
                "parser. Continue others with spacy train, by sourcing.",
            )
        path = nlp.path.resolve()
        return cls(path, trained, network, shipped_parser(path) if parses else None)

    @property
    def arch(self) -> Arch:
        """The `arch` whose hyperparameters suit its network, which may be custom."""
        return nearest_arch(self.network)

    @property
    def labels(self) -> list[str]:
        """Every output of its network, with any for no class."""
        return [*self.trained.pipe.label_data]

    @property
    def holds_vectors(self) -> bool:
        """Whether vectors come with its weights."""
        return any(Embedding(x).own_vectors for x in self.trained.pipe.model.walk())

    @property
    def base(self) -> str | bool:
        """The base that it started from, as a `Recipe` names it."""
        if not (self.holds_vectors and _base_block(self.network)):
            return False
        copy = self.path.parent / CORPUS / BASE_FILE
        return str(copy) if copy.is_file() else True

    def recipe(self, recipe: Recipe, asked: TrainingOptions) -> Recipe:
        """Put this model's network and settings in `recipe`, unless `asked` differs."""
        nlp = self.trained.nlp
        fixed = {"arch": self.arch, "lang": nlp.lang, "task": self.trained.task}
        for name, value in fixed.items():
            if getattr(asked, name) not in (None, value):
                cause = f"its {name} is {value}, which {option(name)} cannot change."
                raise InputError(self.path, cause)
        if recipe.vectors and not (nlp.vocab.vectors.shape[0] or self.holds_vectors):
            cause = f"it has no vectors, which {option('vectors')} cannot change."
            raise InputError(self.path, cause)
        vectors = str(self.path) if nlp.vocab.vectors.shape[0] else None
        if isinstance(recipe.base, str):
            cause = f"it keeps its own start, which {option('base')} cannot change."
            raise InputError(self.path, cause)
        lang, base = str(nlp.lang), self.base
        recipe = replace(recipe, arch=self.arch, lang=lang, base=base, vectors=vectors)
        recipe = replace(recipe, tree_source=self.tree_source)
        if (settings := getattr(self.trained.pipe, "settings", None)) is None:
            return recipe
        return replace(
            recipe,
            precision=recipe.precision or settings.precision,
            none_label=self._none_label(recipe.none_label),
            phrases=recipe.phrases or settings.phrases,
            balance=recipe.balance or settings.class_weights == "balanced",
        )

    def apply(self, config: Config, *, afresh: bool) -> None:
        """Make `config` start from this model or, `afresh`, its shape and vectors."""
        component = config["components"][config["nlp"]["pipeline"][-1]]
        source = {"source": literal(self.path)}
        solves = initialize_block(config).get("solve_output")
        config["initialize"] = {"vectors": "${paths.vectors}"}
        if solves:
            initialize_block(config)["solve_output"] = True
        network = deepcopy(self.network)
        if self.base:
            _base_block(network)["base"] = "${paths.base}"
        if self.trained.task == "tagger":
            component["model"]["tok2vec"] = network
            config["initialize"]["after_init"] = {"@callbacks": INHERIT} | source
        else:
            component["model"] = network | {"exclusive_classes": None}
            if not (afresh and self.base):
                initialize_block(config).update(source, only_vectors=afresh)

    def read(
        self,
        source: Inputs,
        options: ReadOptions,
        spellings: list[str],
        report: Report,
    ) -> Dataset:
        """Read the new rows. They may hold just one label, as the model has others."""
        model = self.trained
        return read_dataset(
            source,
            model.nlp,
            options,
            task=model.task,
            known_labels=model.labels if model.task == "regression" else None,
            spellings=[*self.labels, *spellings],
            remembered=ReadOptions.of_model(model),
            report=report,
        )

    def _none_label(self, asked: str | None) -> str | None:
        own = self.trained.none_label
        if own and asked and fold(own) != fold(asked):
            cause = (
                f"its {option('none_label')} is {listed([own])}. To merge the two, "
                f"give {rename_option(asked, own)} instead."
            )
            raise InputError(self.path, cause)
        return own or asked


def nearest_arch(block: Block) -> Arch:
    """Find the `arch` closest to the config block of a `Classifier` or a `Tok2Vec`."""
    encode = block["encode"]
    if _name(block.get("embed")) == "CharCNN" and _name(encode) == "BiLSTM":
        return "charcnn"
    if _name(encode) == "Features":
        if _name(encode.get("beside")) in ("", "CNN"):
            return "features"
        encode = encode["beside"]
    return next(arch for arch in TUNING if TUNING[arch].encoder == _name(encode))


def _base_block(network: Block) -> Block:
    """Find the block of the layer that takes a base, or else give an empty one."""
    embed = network.get("embed") or {}
    embed = embed.get("beside") or embed
    return embed if embed.get("@architectures") == embed_v3.__name__ else {}


def _name(block: Block | None) -> str:
    return block["@architectures"].split(".")[1] if block else ""
