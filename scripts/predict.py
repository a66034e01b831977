"""Print a text classifier's best label, and its score, for each line of a file."""

from pathlib import Path
from typing import Annotated

import spacy
import typer
from typer import Argument


def main(
    model: Annotated[str, Argument(help="A pipeline's folder or package name.")],
    file: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="UTF-8, one text a line.")
    ],
) -> None:
    """Print the label, the score and the text of each line that is not blank."""
    try:
        lines = file.read_text("utf-8-sig").split("\n")
        nlp = spacy.load(model)
    except UnicodeDecodeError as error:
        raise SystemExit(f"{file} is not UTF-8: {error}") from None
    except OSError as error:
        raise SystemExit(str(error)) from None
    for doc in nlp.pipe(line.strip() for line in lines if line.strip()):
        if not doc.cats:
            raise SystemExit(f"{model} has no text classifier.")
        label, score = max(doc.cats.items(), key=lambda item: item[1])
        width = max(map(len, doc.cats))
        print(f"{label:<{width}}  {score:.2f}  {doc.text}")


if __name__ == "__main__":
    typer.run(main)
