"""The `neuralcls` command.

spaCy and torch take seconds to import, so a command imports its workflow when it runs.
"""

import gc
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from ..messages import spelling_flags
from ..serve_command import serve_command
from .audit import AuditCommand
from .calibrate import CalibrateCommand
from .common import plain_errors
from .compare import CompareCommand
from .convert import ConvertCommand
from .diff import DiffCommand
from .distill import DistillCommand
from .evaluate import EvaluateCommand
from .explain import explain_command
from .export import export_command
from .init_config import init_config_command
from .parse import ParseCommand
from .predict import PredictCommand
from .pretrain import PretrainCommand
from .select import SelectCommand
from .shrink import ShrinkCommand
from .suggest import suggest_command
from .train import TrainCommand
from .vectors import VectorsCommand

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS: dict[str, Callable[..., object]] = {
    "train": TrainCommand,
    "distill": DistillCommand,
    "pretrain": PretrainCommand,
    "evaluate": EvaluateCommand,
    "calibrate": CalibrateCommand,
    "predict": PredictCommand,
    "serve": serve_command,
    "audit": AuditCommand,
    "select": SelectCommand,
    "diff": DiffCommand,
    "explain": explain_command,
    "suggest": suggest_command,
    "compare": CompareCommand,
    "parse": ParseCommand,
    "export": export_command,
    "shrink": ShrinkCommand,
    "vectors": VectorsCommand,
    "convert": ConvertCommand,
    "init-config": init_config_command,
}
for name, command in COMMANDS.items():
    needs_arguments = name not in ("init-config", "parse")
    # Without its own summary, a command's is cut short at the terminal's edge.
    summary = (command.__doc__ or "").partition("\n")[0]
    register = app.command(name, short_help=summary, no_args_is_help=needs_arguments)
    register(plain_errors()(command))


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from ..runtime.engine import describe_install

        with plain_errors():
            typer.echo(describe_install())
        raise typer.Exit


def _make_output_safe() -> None:
    """Let any label or text be printed. Redirected output is UTF-8, as files are."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@app.callback()
def main(
    context: typer.Context,
    code: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="Python file that registers functions."
        ),
    ] = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_show_version,
            is_eager=True,
            help="Show the version, and which kernels the engine uses.",
        ),
    ] = False,
) -> None:
    """Neural text classifiers, taggers and a constituency parser for spaCy."""
    _make_output_safe()
    # Imports and Docs make millions of objects, which the default would walk often.
    gc.set_threshold(50_000)
    context.with_resource(spelling_flags())
    context.obj = code.resolve() if code else None
    if code is not None:
        from spacy.util import import_file

        import_file("python_code", code)
