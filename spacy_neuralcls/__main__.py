import re
import sys
from importlib.util import find_spec


def unquote(arguments: list[str]) -> list[str]:
    """Remove the quotes that `spacy project run` leaves on Windows."""
    if sys.platform != "win32":
        return arguments
    return [re.sub(r'^"(.*)"$', r"\1", argument) for argument in arguments]


def main() -> None:
    if find_spec("typer") and find_spec("spacy_neuralcls.cli"):
        from .cli import app

        app(unquote(sys.argv[1:]), prog_name="python -m spacy_neuralcls")
    elif find_spec("typer") and sys.argv[1:2] == ["serve"]:
        _serve(sys.argv[2:])
    else:
        from .runtime.engine import describe_install

        print(describe_install())
        if sys.argv[1:] != ["--version"]:
            sys.exit(
                "This is the serving install. It has only --version and, if it is "
                "installed with [serve], the command serve."
            )


def _serve(arguments: list[str]) -> None:
    import typer

    from .messages import spelling_flags
    from .serve_command import serve_command

    app = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.command()(serve_command)
    try:
        with spelling_flags():
            app(arguments, prog_name="neuralcls serve")
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
