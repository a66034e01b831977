import pytest
from spacy.util import registry
from thinc.api import ConfigValidationError

from spacy_neuralcls.architectures.encoders.builders import register_encoder
from spacy_neuralcls.nn.cnn import CNN
from tests.support.pipelines import arch


@pytest.mark.parametrize(
    ("name", "version", "width"), [("CNN", 1, 384), ("CNN", 2, 192), ("Embed", 1, None)]
)
def test_a_config_is_filled_from_its_names_row(name, version, width):
    assert registry.fill({"model": arch(name, version)})["model"]["width"] == width


@pytest.mark.parametrize(
    "block",
    [
        arch("Embed", 1, pca_start=True),
        arch("TreeLSTM", 2, int8=False),
        arch("CNN", width=[]),
    ],
)
def test_a_config_cannot_give_a_fixed_setting_or_a_wrong_type(block):
    with pytest.raises(ConfigValidationError):
        registry.fill({"model": block})


def test_a_row_with_an_unknown_setting_is_refused():
    with pytest.raises(TypeError, match="widht"):
        register_encoder("CNN.v0", CNN, widht=8)
