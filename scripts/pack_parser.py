"""Write the file of the English parser that ships, from a trained pipeline."""

from pathlib import Path

import spacy
import typer

from spacy_neuralcls.components.parser.pipe import NAME, ConstituencyParser
from spacy_neuralcls.components.parser.pretrained import pack_weights


def main(pipeline: Path, output: Path) -> None:
    """Write the weights of PIPELINE's parser to OUTPUT."""
    parser = spacy.load(pipeline).get_pipe(NAME)
    assert isinstance(parser, ConstituencyParser)
    output.write_bytes(pack_weights(parser))


if __name__ == "__main__":
    typer.run(main)
