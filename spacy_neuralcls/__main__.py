from importlib.util import find_spec

if __name__ == "__main__":
    if find_spec("typer") and find_spec("spacy_neuralcls.cli"):
        from .cli import app

        app(prog_name="python -m spacy_neuralcls")
    else:
        import sys

        from .runtime.engine import describe_install

        print(describe_install())
        if sys.argv[1:] != ["--version"]:
            sys.exit("This is the serving install, whose only option is --version.")
