"""Gather the openly licensed English text from which the base is pretrained.

The sources are corpora in NLTK's data. The notice beside the base credits each one.
"""

import html
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import srsly
import typer

# A Treebank tokenizer has put a space before these, which people do not type.
LOOSE_SPACE = re.compile(r" (?=[.,!?;:%)]|n't\b|'(?:s|m|d|re|ve|ll)\b)|(?<=[($]) ")
# So many words, and so many texts, are taken for each polarity.
POLAR_ROWS = 1200
MIN_WORDS, MAX_WORDS = 2, 50
# Novels from 1900 on, and one for children, whose talk is the nearest to today's.
NOVELS = ("chesterton-*.txt", "carroll-alice.txt", "bryant-stories.txt", "burgess-*")


def lines(corpora: Path, pattern: str, encoding: str = "utf-8") -> Iterator[str]:
    for path in sorted(corpora.glob(pattern)):
        if path.name != "README.txt":
            yield from path.read_text(encoding, "ignore").splitlines()


def pros_and_cons(corpora: Path) -> Iterator[str]:
    for line in lines(corpora, "pros_cons/Integrated*.txt", "latin-1"):
        yield re.sub("</?(Pros|Cons)>", "", line)


def reviews(corpora: Path) -> Iterator[str]:
    for line in lines(corpora, "product_reviews_?/*.txt"):
        yield line.partition("##")[2]
    for line in lines(corpora, "comparative_sentences/labeledSentences.txt"):
        if not re.match(r"\s*(<|\*|\d_)", line):
            yield line


def masc(corpora: Path, files: str = "*.txt") -> Iterator[str]:
    for line in lines(corpora, f"masc_tagged/*/{files}"):
        text = " ".join(token.rpartition("_")[0] for token in line.split())
        yield from re.split(r"(?<= [.!?]) (?=[A-Z])", text)


def framenet(corpora: Path) -> Iterator[str]:
    for path in sorted(corpora.glob("framenet_v17/lu/*.xml")):
        yield from re.findall("<text>(.*?)</text>", path.read_text("utf-8"))


def framenet_opinions(corpora: Path) -> Iterator[str]:
    """Yield the questions, and the sentences with several words of opinion."""
    listed = set(lines(corpora, "opinion_lexicon/*-words.txt", "latin-1"))
    for text in framenet(corpora):
        words = text.lower().split()
        if "?" in words or len(listed.intersection(words)) >= max(2, len(words) / 8):
            yield text


def wordnet_examples(corpora: Path) -> Iterator[str]:
    for line in lines(corpora, "wordnet31/data.*"):
        yield from re.findall('"(.+?)"', line.partition(" | ")[2])


def wordnet_definitions(corpora: Path) -> Iterator[str]:
    for line in lines(corpora, "wordnet31/data.*"):
        entry, _, gloss = line.partition(" | ")
        if gloss:
            word = re.sub(r"\(.*", "", entry.split()[4]).replace("_", " ")
            yield f"{word}: {gloss.partition(';')[0]}"


def dialogue(corpora: Path) -> Iterator[str]:
    for pattern in NOVELS:
        book = " ".join(lines(corpora, f"gutenberg/{pattern}", "latin-1"))
        yield from re.findall(r'"([A-Z][^"]{5,150}[.!?])"', book)


# Each source, and the most words to take from it.
SOURCES: dict[Callable[[Path], Iterator[str]], int] = {
    pros_and_cons: 130_000,
    reviews: 150_000,
    masc: 400_000,
    framenet_opinions: 330_000,
    framenet: 330_000,
    wordnet_examples: 230_000,
    wordnet_definitions: 250_000,
    dialogue: 30_000,
}


def clean(text: str) -> str:
    text = re.sub("``|''|` ", '"', html.unescape(text))
    return LOOSE_SPACE.sub("", " ".join(text.split()))


def polar_rows(corpora: Path) -> Iterator[dict[str, str]]:
    """Yield words of opinion, and some pros and cons, as positive or negative."""
    for label, kind in (("positive", "Pros"), ("negative", "Cons")):
        words = lines(corpora, f"opinion_lexicon/{label}-words.txt", "latin-1")
        listed = lines(corpora, f"pros_cons/Integrated{kind}.txt", "latin-1")
        texts = sorted({clean(re.sub(f"</?{kind}>", "", line)) for line in listed})
        for group in ([*filter(str.isalpha, words)], [*filter(None, texts)]):
            for text in random.Random(0).sample(group, POLAR_ROWS):
                yield {"text": text, "label": label}


def main(nltk_data: Path, output: Path, polar_output: Path) -> None:
    """Write a sample of each source to OUTPUT, and labelled rows to POLAR_OUTPUT."""
    output.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_jsonl(polar_output, polar_rows(nltk_data / "corpora"))
    rng = random.Random(0)
    taken: dict[str, None] = {}
    for source, limit in SOURCES.items():
        texts = sorted(set(map(clean, source(nltk_data / "corpora"))) - taken.keys())
        if not texts:
            raise SystemExit(f"{nltk_data} has no text for {source.__name__}.")
        rng.shuffle(texts)
        total = 0
        for text in texts:
            if MIN_WORDS <= (words := len(text.split())) <= MAX_WORDS and total < limit:
                taken[text] = None
                total += words
        print(f"{source.__name__}: {total:,} words")
    output.write_text("".join(f"{text}\n" for text in taken), "utf-8")


if __name__ == "__main__":
    typer.run(main)
