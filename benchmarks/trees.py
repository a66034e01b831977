"""The TreeLSTM on SST over each source of trees, with and without phrase labels.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.trees
"""

from pathlib import Path
from statistics import mean

import spacy
from spacy.language import Language

from spacy_neuralcls.data.corpus import NAME as TREE_CORPUS
from spacy_neuralcls.data.corpus import create_tree_corpus

from .report import write_table
from .runs import VECTORS, Scores, cached, corpus, train_config
from .tree_sources import SOURCES, with_trees

PAGE = Path("docs/trees.md")
SETS = ("sst5", "sst2")
SEEDS = (0, 1, 2)
SENTENCE_SET = "sst2"
SENTENCE_STEPS = 1250


def accuracy(nlp: Language, path: Path) -> float:
    """On the file's own tokens and trees."""
    docs = [example.predicted for example in create_tree_corpus(path)(nlp)]
    golds = [example.reference.cats for example in create_tree_corpus(path)(nlp)]
    answers = (max(doc.cats, key=doc.cats.__getitem__) for doc in nlp.pipe(docs))
    return 100 * mean(cats[x] for cats, x in zip(golds, answers, strict=True))


def train_on_phrases(name: str, seed: int) -> Path:
    folder = Path("training", f"{name}_gold_phrases_{seed}")
    config, data = "configs/textcat_treelstm_phrases.cfg", corpus(name, "dev").parent
    options = "--paths.vectors", VECTORS, "--system.seed", str(seed)
    cached(folder.name, lambda: train_config(config, data, folder, *options))
    return folder / "model-best"


def test_phrases(name: str, seed: int) -> Scores:
    def measure() -> Scores:
        nlp = spacy.load(train_on_phrases(name, seed))
        return {s: accuracy(nlp, with_trees(name, s, "test")) for s in SOURCES}

    return cached(f"{name}_gold_phrases_{seed}_test", measure)


def train_on_sentences(source: str) -> Path:
    folder = Path("training", f"{SENTENCE_SET}_over_{source}")
    options = ["--paths.vectors", VECTORS, "--training.max_steps", str(SENTENCE_STEPS)]
    options += ["--components.tree_builder.overwrite", "false"]
    config = spacy.util.load_config("configs/textcat_treelstm.cfg")
    for split in ("train", "dev"):
        data = with_trees(SENTENCE_SET, source, split).parent
        config["corpora"][split] = {
            "@readers": TREE_CORPUS,
            "path": f"${{paths.{split}}}",
        }
    folder.mkdir(parents=True, exist_ok=True)
    config.to_disk(path := folder / "config.cfg", interpolate=False)
    cached(folder.name, lambda: train_config(path, data, folder, *options))
    return folder / "model-best"


def test_sentences(source: str) -> float:
    def measure() -> Scores:
        nlp = spacy.load(train_on_sentences(source))
        return {"test": accuracy(nlp, with_trees(SENTENCE_SET, source, "test"))}

    return cached(f"{SENTENCE_SET}_over_{source}_test", measure)["test"]


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    runs = [[test_phrases(name, seed) for seed in SEEDS] for name in SETS]
    rows = [
        [
            title,
            f"{test_sentences(source):.1f}",
            *(f"{mean(seed[source] for seed in seeds):.1f}" for seeds in runs),
        ]
        for source, title in SOURCES.items()
    ]
    phrases = (f"Phrase labels, {name}" for name in SETS)
    header = ["Trees", f"Sentence labels, {SENTENCE_SET}", *phrases]
    write_table("shapes", header, rows, PAGE)


if __name__ == "__main__":
    main()
