from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..messages import InputError
from . import common
from .flags import TextFlags


@dataclass
class SelectCommand(TextFlags):
    """Pick the unlabelled texts that are most worth labelling next.

    With no model, it picks a varied first batch.
    """

    inputs: Annotated[
        list[str],
        Argument(
            metavar="[MODEL] POOL...",
            help="Any model, and then tables, folders, or one text on each line.",
        ),
    ]
    output: Annotated[Path, Option("--output", "-o", help="The table to fill in.")]
    count: Annotated[int, Option(metavar="N", help="How many texts to pick.")] = 100
    exclude: Annotated[
        list[Path] | None,
        Option(exists=True, help="A file of texts to leave out. Repeatable."),
    ] = None
    output_format: common.TableFormat = None
    component: common.Component = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.select import select

        self.exclude = self.exclude or None
        values = self.values()
        first, *rest = names = values.pop("inputs")
        model, pool = (first, rest) if _is_model(first) else (None, names)
        if not pool:
            raise typer.BadParameter(
                "give the texts after the model.", param_hint="POOL"
            )
        for name in pool:
            if not Path(name).exists():
                raise typer.BadParameter(f"{name!r} does not exist.", param_hint="POOL")
        select(model=model, pool=[*map(Path, pool)], **values, report=typer.echo)


def _is_model(name: str) -> bool:
    """Tell a model from a file or folder of texts. Any other name is refused."""
    from ..models.location import locate

    if (path := Path(name)).is_file():
        return path.suffix == ".ncls" or _starts_as_model(path)
    try:
        locate(name)
    except InputError:
        if not path.exists():
            raise
        return False
    return True


def _starts_as_model(path: Path) -> bool:
    """A model file starts with the length of its JSON header, in eight bytes."""
    with path.open("rb") as file:
        return file.read(9).endswith(b"\0\0\0\0{")
