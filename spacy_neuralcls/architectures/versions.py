"""Registered names. A layer has one builder, and each name is a row of its settings."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from spacy.util import registry
from thinc.api import Model

from .checks import check_setting

Architecture = Callable[..., Model]
# A torch module is given these when its layer is initialised. They are not settings.
SHAPES = ("input_width", "per_token", "words", "shapes")


def register(
    short_name: str,
    builder: Callable[..., Model],
    *,
    fixed: Mapping[str, Any] | None = None,
    settings: Iterable[inspect.Parameter] | None = None,
    **defaults: Any,
) -> Architecture:
    """Register an architecture, and return it for its entry point in `setup.cfg`.

    Each setting is checked by its annotation: see `check_setting`.

    Args:
        short_name: Such as `CNN.v2`. The result's `__name__` is the full name.
        builder: Takes the full name, and then its settings by keyword.
        fixed: Settings that this name decides, so that a config cannot give them.
        settings: The settings, where they are not the builder's parameters.
        defaults: Defaults that replace the builder's own.
    """
    name, hidden = f"spacy_neuralcls.{short_name}", {**(fixed or {})}
    if settings is None:
        _, *settings = inspect.signature(builder).parameters.values()
    every = inspect.Signature([*settings])
    every.bind_partial(**hidden, **defaults)
    signature = inspect.Signature(
        [
            setting.replace(default=defaults.get(setting.name, setting.default))
            for setting in every.parameters.values()
            if setting.name not in hidden
        ]
    )

    def architecture(**given: Any) -> Model:
        bound = signature.bind(**given)
        bound.apply_defaults()
        # A list is copied, since it may be the default.
        values = {
            k: [*v] if isinstance(v, list) else v for k, v in bound.kwargs.items()
        }
        for key, value in values.items():
            check_setting(name, key, signature.parameters[key].annotation, value)
        return builder(name, **hidden, **values)

    # spaCy fills and validates a config from the signature.
    architecture.__signature__ = signature  # type: ignore[attr-defined]
    architecture.__annotations__ = {}
    architecture.__name__, architecture.__doc__ = name, builder.__doc__
    return registry.architectures.register(name, func=architecture)


def module_settings(module_class: type) -> list[inspect.Parameter]:
    """List the parameters of a torch module that a config can set."""
    parameters = inspect.signature(module_class).parameters.values()
    return [each for each in parameters if each.name not in SHAPES]
