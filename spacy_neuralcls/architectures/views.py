"""Typed access to the state of a thinc layer."""

from typing import Generic, TypeVar

from thinc.api import Model

T = TypeVar("T")


class View:
    """Gives names and types to the `attrs` of a layer, and holds no state itself.

    Subclassing `Model` would not do, since thinc's copy of a subclass is a plain one.
    """

    def __init__(self, model: Model) -> None:
        self.model = model


class Attr(Generic[T]):
    """A field of a `View`, kept in the layer's `attrs` under the field's name.

    thinc saves plain data there with the weights, so the name is part of the file
    format, and a saved value replaces the config's. `absent` is the value for a layer
    that has none.
    """

    def __init__(self, absent: T) -> None:
        self.absent = absent

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, view: View, owner: type) -> T:
        return view.model.attrs.get(self.name, self.absent)

    def __set__(self, view: View, value: T) -> None:
        view.model.attrs[self.name] = value
