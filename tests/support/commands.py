"""Files and calls for the tests of commands that train."""

import csv

from spacy.vocab import Vocab
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from tests.support.pipelines import gold_docs


def write_csv(name, count=90, *, extra=(), **kwargs):
    docs = gold_docs(Vocab(), count, **kwargs)
    rows = [(d.text, "|".join(x for x in d.cats if d.cats[x])) for d in docs]
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows, *extra])
    return name


def neuralcls(*args, status=0):
    result = CliRunner().invoke(app, list(args), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def best(nlp, text):
    cats = nlp(text).cats
    return max(cats, key=cats.get)
