import re
import sys
from importlib.util import find_spec


def unquote(arguments: list[str]) -> list[str]:
    """On Windows, `spacy project run` leaves a script's quotes on its arguments."""
    if sys.platform != "win32":
        return arguments
    return [re.sub(r'^"(.*)"$', r"\1", argument) for argument in arguments]


if __name__ == "__main__":
    if find_spec("typer") and find_spec("spacy_neuralcls.cli"):
        from .cli import app

        app(unquote(sys.argv[1:]), prog_name="python -m spacy_neuralcls")
    else:
        from .runtime.engine import describe_install

        print(describe_install())
        if sys.argv[1:] != ["--version"]:
            sys.exit("This is the serving install, whose only option is --version.")
