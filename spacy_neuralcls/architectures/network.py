"""What `Classifier` and `Tok2Vec` share: embed, then encode, trained as one."""

from collections.abc import Callable, Iterator

import torch
from spacy.tokens import Doc
from thinc.api import Model, Optimizer, Shim
from thinc.types import Floats2d
from thinc.util import xp2torch

from .bridge.shim import TorchShim, torch_shim, unreadable
from .bridge.updates import DIVERGED, clip
from .checks import check_flags
from .embed.layer import build_embed, build_no_embed, initialize_embed
from .encoders.layer import initialize_encoder, is_encoder
from .engine.cache import EngineCache


class Network(Model):
    """A model whose first two layers are `embed` and `encode`."""

    def __init__(
        self,
        name: str,
        forward: Callable,
        *,
        init: Callable,
        embed: Model | None,
        encode: Model,
        mixed_precision: bool,
        default_embed: Callable[[], Model] = build_embed,
    ) -> None:
        check_flags(name, mixed_precision=mixed_precision)
        if not is_encoder(encode):
            raise ValueError(
                f"{name}: encode must be one of this package's encoders, such as "
                f"spacy_neuralcls.CNN.v1, but is '{encode.name}'. To use another "
                "tok2vec layer, pass it as embed."
            )
        reads_embeddings = encode.attrs.get("reads_embeddings", True)
        if embed is None:
            embed = default_embed() if reads_embeddings else build_no_embed()
        elif not reads_embeddings:
            raise ValueError(
                f"{name}: {encode.name} alone reads no embeddings. Remove embed, or "
                "give it an encoder as beside."
            )
        elif is_encoder(embed):
            raise ValueError(f"{name}: pass {embed.name} as encode, not as embed.")
        for node in encode.walk():
            torch_shim(node).mixed_precision = mixed_precision
        super().__init__(
            name,
            forward,
            init=init,
            dims={"nO": None},
            layers=[embed, encode],
            refs={"embed": embed, "encode": encode},
            shims=[GradientClip()],
            attrs={"engine": EngineCache()},
        )

    def from_bytes(self, bytes_data: bytes) -> Model:
        # `neural_textcat` had .v1 layers by default, and their weights must still load
        # into it as they were. thinc leaves alone the attributes that they lack.
        reader, embed = self.attrs.get("reader"), self.layers[0]
        if "normalizes" in embed.attrs:
            embed.attrs.update(normalizes=False, own_vectors=None)
        if "normalize" in self.attrs:
            self.attrs["normalize"] = False
        try:
            super().from_bytes(bytes_data)
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            raise unreadable(self.name, error.__cause__ or error) from error
        if self.attrs.get("reader") is reader:
            self.attrs.pop("reader", None)
        return self


def initialize_network(model: Model, docs: list[Doc] | None, *, per_token: bool) -> int:
    """Create the weights of `embed` and `encode`. Returns the encoder's width."""
    embed, encode = model.layers[:2]
    width = initialize_embed(embed, docs)
    return initialize_encoder(encode, docs, input_width=width, per_token=per_token)


def begin_update(model: Model, docs: list[Doc]) -> tuple[Floats2d, Callable]:
    """The encoder's rows in training, and the callback for their gradient."""
    embed, encode = model.layers[:2]
    clip_next_update(model)
    embeddings, backprop_embed = embed.begin_update(docs)
    rows, backprop_encode = encode.begin_update((docs, embeddings))
    return rows, lambda d_rows: backprop_embed(backprop_encode(d_rows))


def clip_next_update(model: Model) -> None:
    """This must come before each training pass of a `Network`."""
    shim = model.shims[0]
    assert isinstance(shim, GradientClip)
    shim.network = model


class GradientClip(Shim):
    """Clips the norm over all of a network's gradients, torch's and thinc's.

    thinc clips each tensor alone. It does update a model's own shims before its
    layers, even inside another model, so this one sees every gradient first.
    """

    def __init__(self) -> None:
        super().__init__(None)
        # Set by each training pass, since a copy of the shim cannot know its model.
        self.network: Model | None = None

    def finish_update(self, optimizer: Optimizer) -> None:
        network, self.network = self.network, None
        gradients = [] if network is None else list(_gradients(network))
        norm = torch.nn.utils.get_total_norm(gradients)
        if norm.device.type == "cpu" and not norm.isfinite():
            raise ValueError(DIVERGED.format(what="gradient"))
        if optimizer.grad_clip:
            clip(gradients, norm, optimizer.grad_clip)

    def to_device(self, device_type: str, device_id: int) -> None:
        """There are no weights to move."""

    def to_bytes(self) -> bytes:
        return b""

    def from_bytes(self, data: bytes) -> "GradientClip":
        return self


def _gradients(model: Model) -> Iterator[torch.Tensor]:
    for node in model.walk():
        for name in node.grad_names:
            yield xp2torch(node.get_grad(name))
        for shim in node.shims:
            if isinstance(shim, TorchShim):
                yield from shim.gradients()
