"""Registered names. A layer has one builder, and each name is a row of its settings."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from spacy.util import registry
from thinc.api import Model

Architecture = Callable[..., Model]


def register(
    short_name: str,
    builder: Callable[..., Model],
    *,
    fixed: Mapping[str, Any] | None = None,
    **defaults: Any,
) -> Architecture:
    """Register an architecture, and return it for its entry point in `setup.cfg`.

    Args:
        short_name: Such as `CNN.v2`. The result's `__name__` is the full name.
        builder: Takes the full name, and then its settings by keyword.
        fixed: Settings that this name decides, so that a config cannot give them.
        defaults: Defaults that replace the builder's own.
    """
    name, hidden = f"spacy_neuralcls.{short_name}", {**(fixed or {})}
    signature = inspect.signature(builder)
    signature.bind_partial(name, **hidden, **defaults)
    _, *settings = signature.parameters.values()

    def architecture(**given: Any) -> Model:
        return builder(name, **hidden, **defaults | given)

    # spaCy fills and validates a config from the signature.
    architecture.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[
            setting.replace(default=defaults.get(setting.name, setting.default))
            for setting in settings
            if setting.name not in hidden
        ]
    )
    architecture.__annotations__ = {}
    architecture.__name__, architecture.__doc__ = name, builder.__doc__
    return registry.architectures.register(name, func=architecture)
