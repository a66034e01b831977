"""Gather the openly licensed sentences that the English parser's teacher parses.

The sources are corpora in NLTK's data. The notice beside the parser credits each one.
"""

import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import typer

from . import base_texts
from .base_texts import clean, lines

MIN_WORDS, MAX_WORDS = 3, 60


def masc(corpora: Path) -> Iterator[str]:
    # The files named wsj_* are in the Penn Treebank, on which parsers are tested.
    return base_texts.masc(corpora, "[!w]*.txt")


def speeches(corpora: Path) -> Iterator[str]:
    for line in lines(corpora, "state_union/*.txt", "latin-1"):
        yield from re.split(r"(?<=[a-z][a-z][a-z][.!?]) +(?=[A-Z])", line)


# Each source, and the most words to take from it.
SOURCES: dict[Callable[[Path], Iterator[str]], int] = {
    masc: 330_000,
    base_texts.framenet: 110_000,
    base_texts.framenet_opinions: 40_000,
    base_texts.reviews: 35_000,
    base_texts.pros_and_cons: 5_000,
    base_texts.wordnet_examples: 20_000,
    base_texts.dialogue: 15_000,
    speeches: 20_000,
}


def main(nltk_data: Path, output: Path) -> None:
    """Write a sample of each source to OUTPUT, a sentence a line, in random order."""
    rng = random.Random(0)
    taken: list[str] = []
    for source, limit in SOURCES.items():
        texts = sorted(set(map(clean, source(nltk_data / "corpora"))) - set(taken))
        if not texts:
            raise SystemExit(f"{nltk_data} has no text for {source.__name__}.")
        rng.shuffle(texts)
        total = 0
        for text in texts:
            if MIN_WORDS <= (words := len(text.split())) <= MAX_WORDS and total < limit:
                taken.append(text)
                total += words
        print(f"{source.__name__}: {total:,} words")
    rng.shuffle(taken)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text("".join(f"{text}\n" for text in taken), "utf-8")


if __name__ == "__main__":
    typer.run(main)
