"""Checks of settings. The config system lets `"3"` and `-1` pass as sizes."""

from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from ..nn.encoder import Count

Fraction = Annotated[float, "at least 0 and below 1"]


def check_setting(owner: str, name: str, kind: Any, value: Any) -> None:
    """Refuse a value that the annotation `kind` rules out. An `int` is 1 or more."""
    if NoneType in get_args(kind):
        if value is not None:
            check_setting(owner, name, get_args(kind)[0], value)
    elif get_origin(kind) is list:
        for item in value:
            check_setting(owner, name, get_args(kind)[0], item)
    elif get_origin(kind) is Literal:
        check_choice(owner, kind, **{name: value})
    elif kind is bool:
        check_flags(owner, **{name: value})
    elif kind in (int, Count):
        check_sizes(owner, 1 if kind is int else 0, **{name: value})
    elif kind == Fraction:
        check_fractions(owner, **{name: value})


def check_sizes(owner: str, minimum: int, **settings: Any) -> None:
    for name, value in settings.items():
        if type(value) is not int or value < minimum:
            raise _refusal(owner, name, f"a whole number, at least {minimum}", value)


def check_filters(owner: str, *, width: int, filter_widths: list[int]) -> None:
    if not filter_widths:
        raise ValueError(f"{owner}: filter_widths must list at least one width.")
    check_sizes(owner, len(filter_widths), width=width)


def check_fractions(owner: str, **settings: Any) -> None:
    for name, value in settings.items():
        if not isinstance(value, int | float) or not 0 <= value < 1:
            raise _refusal(owner, name, "at least 0 and below 1", value)


def check_flags(owner: str, **settings: Any) -> None:
    for name, value in settings.items():
        if not isinstance(value, bool):
            raise _refusal(owner, name, "true or false", value)


def check_choice(owner: str, choices: Any, **settings: Any) -> None:
    """Refuse a setting that is not one of the `Literal` type `choices`."""
    for name, value in settings.items():
        if value not in get_args(choices):
            raise _refusal(owner, name, f"one of {', '.join(get_args(choices))}", value)


def check_format(name: str, saved: int, known: int) -> None:
    if saved != known:
        raise ValueError(
            f"'{name}' was saved in format {saved}, and this spacy_neuralcls reads "
            f"format {known}. Upgrade it."
        )


def _refusal(owner: str, name: str, expected: str, value: Any) -> ValueError:
    return ValueError(f"{owner}: {name} must be {expected}, but is {value!r}.")
