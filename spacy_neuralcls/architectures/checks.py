"""Checks of settings. The config system lets `"3"` and `-1` pass as sizes."""

from typing import Any, get_args


def check_sizes(owner: str, minimum: int, **settings: Any) -> None:
    for name, value in settings.items():
        if type(value) is not int or value < minimum:
            raise _refusal(owner, name, f"a whole number, at least {minimum}", value)


def check_filters(owner: str, *, width: int, filter_widths: list[int]) -> None:
    if not filter_widths:
        raise ValueError(f"{owner}: filter_widths must list at least one width.")
    for size in filter_widths:
        check_sizes(owner, 1, filter_widths=size)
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
