"""Factories that import their component only when one is made.

spaCy imports every installed factory for every pipeline, even a blank one.
"""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model


@Language.factory(
    "constituency_parser",
    assigns=["doc.spans"],
    default_config={
        "model": {
            "@architectures": "spacy_neuralcls.ChartParser.v2",
            "tok2vec": {
                "@architectures": "spacy_neuralcls.Tok2Vec.v2",
                "normalize": True,
                "embed": {
                    "@architectures": "spacy_neuralcls.Embed.v3",
                    "width": 128,
                    "learned_width": 96,
                    "learn_rate_scale": 5.0,
                },
                "encode": {
                    "@architectures": "spacy_neuralcls.BiLSTM.v2",
                    "width": 192,
                    "depth": 2,
                },
            },
        },
        "pretrained": False,
        "spans_key": "constituents",
        "max_length": 200,
        "overwrite": True,
        "scorer": {"@scorers": "spacy_neuralcls.bracket_scorer.v1"},
    },
    default_score_weights={
        "bracket_f": 1.0,
        "bracket_p": 0.0,
        "bracket_r": 0.0,
        "bracket_exact": None,
        "bracket_per_type": None,
    },
)
def make_constituency_parser(
    nlp: Language,
    name: str,
    model: Model,
    pretrained: bool,
    spans_key: str,
    max_length: int,
    overwrite: bool,
    scorer: Callable | None,
) -> Any:
    from .parser.pipe import ConstituencyParser
    from .parser.pretrained import PretrainedParser

    return (PretrainedParser if pretrained else ConstituencyParser)(
        nlp.vocab,
        model,
        name,
        spans_key=spans_key,
        max_length=max_length,
        overwrite=overwrite,
        scorer=scorer,
    )


@Language.factory(
    "neural_lm",
    assigns=["token._.surprisal", "doc._.perplexity"],
    default_config={
        "model": {"@architectures": "spacy_neuralcls.LanguageModel.v1"},
        "min_count": 2,
        "max_words": 20000,
    },
    default_score_weights={"lm_score": 1.0, "lm_perplexity": None, "lm_unknown": None},
)
def make_neural_lm(
    nlp: Language, name: str, model: Model, min_count: int, max_words: int
) -> Any:
    from .language_model.pipe import NeuralLM

    return NeuralLM(nlp.vocab, model, name, min_count=min_count, max_words=max_words)


@Language.factory(
    "tree_builder",
    assigns=["doc.spans"],
    default_config={
        "source": "balanced",
        "spans_key": "constituents",
        "overwrite": True,
    },
)
def make_tree_builder(
    nlp: Language, name: str, source: str, spans_key: str, overwrite: bool
) -> Any:
    from .tree_builder import TreeBuilder

    return TreeBuilder(nlp, source=source, spans_key=spans_key, overwrite=overwrite)


@Language.factory("source_check", default_config={"vectors": None})
def make_source_check(
    nlp: Language, name: str, path: str | None, component: str, vectors: str | None
) -> Any:
    from .config_checks import SourceCheck

    return SourceCheck(nlp, name, path=path, component=component, vectors=vectors)
