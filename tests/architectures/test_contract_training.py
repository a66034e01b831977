"""Every training setting reaches every encoder's torch modules."""

import numpy as np
import pytest
import torch
from thinc.api import SGD, Adam, decaying

from spacy_neuralcls.architectures.bridge.shim import TorchShim
from tests.support import pipelines
from tests.support.pipelines import arch, examples, pipeline, scores, trained, update

TEXTS = ["late parcel", "my invoice"]


def weights(model):
    """All of a model's weights, torch's and thinc's, as one vector."""
    found = []
    for node in model.walk():
        found += [torch.tensor(node.get_param(name)) for name in node.param_names]
        for shim in node.shims:
            if isinstance(shim, TorchShim):
                found += [param.detach() for param in shim.module.parameters()]
    return torch.cat([tensor.flatten() for tensor in found]).double()


def initialized(encoder, factory="textcat", **settings):
    nlp = pipeline(encoder, factory, **settings)
    nlp.initialize(lambda: examples(nlp))
    model = nlp.get_pipe(factory).model
    return nlp, model if factory == "textcat" else model.get_ref("tok2vec")


def test_a_seed_fixes_the_result_and_each_setting_changes_it(encoder):
    def result(optimizer=None, drop=0.0, **settings):
        nlp = trained(pipeline(encoder, **settings), 3, optimizer=optimizer, drop=drop)
        return scores(nlp, TEXTS)

    base = result()
    np.testing.assert_array_equal(base, result())
    for change in (
        {"drop": 0.5},
        {"label_smoothing": 0.5},
        {"optimizer": Adam(decaying(0.03, 10.0))},
        {"optimizer": Adam(0.03, L2=1.0)},
        {"embed": arch("Embed", learned_width=16, rows=500, word_dropout=0.8)},
        {"embed": arch("Embed", learned_width=16, rows=500, learn_rate_scale=0.0)},
    ):
        assert not np.allclose(base, result(**change), atol=1e-5), change


def test_dropout_is_off_in_prediction(encoder):
    nlp = trained(pipeline(encoder), 1, drop=0.5)
    np.testing.assert_array_equal(scores(nlp, TEXTS), scores(nlp, TEXTS))


@pytest.mark.parametrize("factory", ["textcat", "tagger"])
def test_clipping_scales_the_norm_over_the_whole_network(encoder, factory):
    steps = []
    for limit in (0.0, 0.01):
        embed = arch("Embed", learned_width=16, rows=500, learn_rate_scale=1.0)
        nlp, model = initialized(encoder, factory, embed=embed)
        # The stock tagger's head starts at zero, which passes back no gradient.
        update(nlp, examples(nlp))
        before = weights(model)
        update(nlp, examples(nlp), optimizer=SGD(1.0, grad_clip=limit, L2=0.0))
        steps.append(weights(model) - before)
    free, clipped = steps
    assert free.norm() > 0.02
    torch.testing.assert_close(clipped, free * 0.01 / free.norm(), atol=1e-6, rtol=1e-3)


def test_averages_are_the_moving_average_of_every_weight(encoder):
    nlp, model = initialized(encoder)
    optimizer = Adam(0.03, use_averages=True)
    history = []
    for step, example in enumerate(examples(nlp, 30), 1):
        update(nlp, [example], optimizer=optimizer)
        history.append(((1 + step) / (10 + step), weights(model)))
    expected = history[0][1]
    for decay, current in history:
        expected = decay * expected + (1 - decay) * current

    with nlp.use_params(optimizer.averages):
        torch.testing.assert_close(weights(model), expected, atol=1e-4, rtol=0)
    assert torch.equal(weights(model), history[-1][1])
    assert not torch.allclose(weights(model), expected, atol=1e-3)


def test_a_copy_trains_apart_from_its_original(encoder):
    nlp, model = initialized(encoder)
    optimizer = Adam(0.03, use_averages=True)
    update(nlp, examples(nlp), 3, optimizer=optimizer)
    copy = model.copy()
    before = weights(copy)
    update(nlp, examples(nlp), optimizer=optimizer)
    with copy.use_params(optimizer.averages):
        assert torch.equal(weights(copy), before)


@pytest.mark.parametrize("factory", ["textcat", "textcat_multilabel"])
@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_the_loss_is_cross_entropy(factory, smoothing):
    nlp = pipeline("MLP", factory, label_smoothing=smoothing)
    nlp.initialize(lambda: examples(nlp))
    output = nlp.get_pipe(factory).model.get_ref("output_layer")
    # Large inputs make confident mistakes, where squared error has no gradient.
    x = (30 * torch.randn(6, 17)).requires_grad_()
    truth = torch.eye(3).repeat(2, 1)
    logits = output.shims[0].module(x)
    if factory == "textcat":
        loss = torch.nn.CrossEntropyLoss(reduction="sum", label_smoothing=smoothing)
        expected_scores, total = logits.softmax(1), loss(logits, truth)
    else:
        loss = torch.nn.BCEWithLogitsLoss(reduction="sum")
        smoothed = truth * (1 - smoothing) + smoothing / 2
        expected_scores, total = logits.sigmoid(), loss(logits, smoothed)

    actual, backprop = output.begin_update(x.detach().numpy())
    d_x = backprop(actual - truth.numpy())

    np.testing.assert_allclose(actual, expected_scores.detach(), atol=1e-5)
    np.testing.assert_allclose(d_x, torch.autograd.grad(total, x)[0], atol=1e-5)


def test_an_open_label_is_not_trained():
    nlp = pipeline("MLP", "textcat_multilabel", label_smoothing=0.2)
    data = examples(nlp)
    nlp.initialize(lambda: data)
    for example in data:
        del example.reference.cats["billing"]
    pipe = nlp.get_pipe("textcat_multilabel")
    pipe.update(data)
    gradient = pipe.model.get_ref("output_layer").shims[0].module.linear.bias.grad
    assert (gradient == 0).tolist() == [label == "billing" for label in pipe.labels]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("MLP", {"depth": -1}),
        ("MLP", {"width": "3"}),
        ("MLP", {"activation": "gelu"}),
        ("CNN", {"filter_widths": []}),
        ("CNN", {"filter_widths": [0]}),
        ("CNN", {"width": 2}),
        ("BiLSTM", {"depth": 0}),
        ("BiLSTM", {"pooling": "root"}),
        ("TreeLSTM", {"input_gate": "no"}),
        ("MLP", {"pooling": "last"}),
        ("RNN", {"cell": "elman"}),
        ("RNN", {"bidirectional": 1}),
        ("RNN", {"width": 1}),
        ("RNN", {"activation": "identity", "cell": "gru"}),
        ("Transformer", {"heads": 4}),
        ("Transformer", {"window_size": 0}),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        pipeline(name, encode=settings)


def test_swapped_layers_are_refused():
    for model in (
        arch("Classifier", encode=arch("Embed")),
        arch("Classifier", embed=arch("CNN"), encode=arch("CNN")),
    ):
        with pytest.raises(ValueError, match="as embed"):
            pipelines.blank("CNN").add_pipe("textcat", config={"model": model})
