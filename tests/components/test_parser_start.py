import numpy as np
import pytest
import spacy

from spacy_neuralcls.architectures.bridge.prediction import predict_rows
from spacy_neuralcls.architectures.embed.own_vectors import all_layers
from spacy_neuralcls.architectures.network import Network
from spacy_neuralcls.architectures.tok2vec import NAMES
from spacy_neuralcls.components.parser_start import create_start_from_parser
from spacy_neuralcls.workflows.init_config import init_config
from tests.support import pipelines


@pytest.fixture(scope="module")
def parsers_states():
    parser = spacy.blank("en").add_pipe(
        "constituency_parser", config={"pretrained": True}
    )
    return encoded(parser.model.get_ref("tok2vec"))


def encoded(tok2vec):
    """The encoder's states, before their normalisation, which is not copied."""
    network, docs = Network(tok2vec), [spacy.blank("en")("the cats ran off")]
    return predict_rows(network.embed, network.encode, docs)


def initialized(task="tagger", **paths):
    config = init_config(task=task)
    config["paths"].update(paths)
    nlp = spacy.util.load_model_from_config(config)
    nlp.initialize(lambda: pipelines.examples(nlp))
    [tok2vec] = {x for x in all_layers(nlp) if x.name in NAMES}
    return nlp, tok2vec


@pytest.mark.parametrize("task", ["tagger", "ner", "tagger+textcat"])
def test_a_default_network_starts_as_the_parsers(task, parsers_states):
    np.testing.assert_allclose(encoded(initialized(task)[1]), parsers_states, atol=1e-6)


def test_a_network_with_no_base_starts_afresh(parsers_states):
    assert not np.allclose(
        encoded(initialized(base=False)[1]), parsers_states, atol=0.1
    )


def test_a_sourced_component_keeps_its_weights():
    nlp, tok2vec = initialized()
    pipelines.update(nlp, pipelines.examples(nlp), 3)
    trained = encoded(tok2vec)
    with nlp.select_pipes(disable="tagger"):
        create_start_from_parser("tagger")(nlp)
    assert np.array_equal(encoded(tok2vec), trained)
