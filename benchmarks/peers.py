"""The other libraries' classifiers, each tuned on dev and imported where it is used."""

import pickle
import random
import re
import time
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from .runs import Scores
from .timing import Labeller

Rows = Sequence[tuple[str, Any]]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH_TEXTS = 32
# Longer texts go faster a few at a time.
BATCH_TOKENS = 1024
EPOCHS = 3
SVM_COSTS = (0.03, 0.1, 0.3, 1, 3)
_PUNCTUATION = re.compile(r"([.!?,'/()])")


def accuracy(label: Labeller, rows: Rows) -> float:
    texts, labels = zip(*rows, strict=True)
    return mean(a == b for a, b in zip(label(texts), labels, strict=True))


def clean(text: str) -> str:
    """As in fastText's tutorial: lower case, and spaces around punctuation."""
    return _PUNCTUATION.sub(r" \1 ", text.lower()).replace("\n", " ")


def train_fasttext(train: Rows, dev: Rows, folder: Path) -> Scores:
    """Try six settings. The time is that of the best alone."""
    import fasttext

    # It reads the file in order, and SST's is sorted by label.
    rows = random.Random(0).sample(train, len(train))
    lines = (f"__label__{label} {clean(text)}\n" for text, label in rows)
    (path := folder / "train.txt").write_text("".join(lines), "utf-8")
    best = {"dev": 0.0}
    for epoch, rate in product((5, 10, 25), (0.1, 0.5)):
        start = time.process_time()
        model = fasttext.train_supervised(
            str(path), epoch=epoch, lr=rate, wordNgrams=2, bucket=200_000, thread=1
        )
        seconds = time.process_time() - start
        if (score := accuracy(_fasttext(model), dev)) > best["dev"]:
            best = {"dev": score, "seconds": seconds}
            model.save_model(str(folder / "model.bin"))
    path.unlink()
    return best


def load_fasttext(folder: Path) -> Labeller:
    import fasttext

    return _fasttext(fasttext.load_model(str(folder / "model.bin")))


def _fasttext(model: Any) -> Labeller:
    def label(texts: Sequence[str]) -> list[str]:
        found, _ = model.predict([*map(clean, texts)])
        return [labels[0].removeprefix("__label__") for labels in found]

    return label


def train_svm(train: Rows, dev: Rows, folder: Path) -> Scores:
    start = time.process_time()
    texts, labels = zip(*train, strict=True)
    dev_texts, dev_labels = zip(*dev, strict=True)
    tfidf = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    features, dev_features = tfidf.fit_transform(texts), tfidf.transform(dev_texts)
    models = (LinearSVC(C=c, random_state=0).fit(features, labels) for c in SVM_COSTS)
    best = max(models, key=lambda model: model.score(dev_features, dev_labels))
    (folder / "model.pickle").write_bytes(pickle.dumps(make_pipeline(tfidf, best)))
    return {"seconds": time.process_time() - start}


def load_svm(folder: Path) -> Labeller:
    return pickle.loads((folder / "model.pickle").read_bytes()).predict


def train_minilm(train: Rows, dev: Rows, folder: Path) -> Scores:
    import torch
    import transformers as hf

    hf.set_seed(0)
    start, names = time.process_time(), sorted({label for _, label in train})
    tokenizer = hf.AutoTokenizer.from_pretrained(MINILM)
    model = hf.AutoModelForSequenceClassification.from_pretrained(
        MINILM, id2label=dict(enumerate(names))
    )
    rows = sorted(train, key=lambda row: len(row[0]))
    batches = [rows[i : i + BATCH_TEXTS] for i in range(0, len(rows), BATCH_TEXTS)]
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    steps = EPOCHS * len(batches)
    schedule = hf.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    best = {"dev": 0.0}
    for _ in range(EPOCHS):
        model.train()
        for batch in random.sample(batches, len(batches)):
            texts, labels = zip(*batch, strict=True)
            inputs = tokenizer([*texts], padding=True, return_tensors="pt")
            truth = torch.tensor([*map(names.index, labels)])
            model(**inputs, labels=truth).loss.backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        if (score := accuracy(_transformer(model, tokenizer), dev)) > best["dev"]:
            best = {"dev": score, "seconds": time.process_time() - start}
            model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return best


def fetch_distilbert(train: Rows, dev: Rows, folder: Path) -> Scores:
    """Download it. Its makers have fine-tuned it on SST's training phrases."""
    import transformers as hf

    for kind in (hf.AutoTokenizer, hf.AutoModelForSequenceClassification):
        kind.from_pretrained(DISTILBERT).save_pretrained(folder)
    return {}


def load_transformer(folder: Path) -> Labeller:
    import transformers as hf

    model = hf.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    return _transformer(model, tokenizer)


def _transformer(model: Any, tokenizer: Any) -> Labeller:
    import torch

    @torch.inference_mode()
    def label(texts: Sequence[str]) -> list[str]:
        ids = tokenizer([*texts], truncation=True, max_length=512)["input_ids"]
        order = sorted(range(len(ids)), key=lambda i: -len(ids[i]))
        found: dict[int, int] = {}
        while order:
            size = min(BATCH_TEXTS, BATCH_TOKENS // len(ids[order[0]]))
            batch, order = order[:size], order[size:]
            inputs = tokenizer.pad({"input_ids": [ids[i] for i in batch]})
            logits = model(**inputs.convert_to_tensors("pt")).logits
            found.update(zip(batch, logits.argmax(1).tolist(), strict=True))
        return [model.config.id2label[found[i]].lower() for i in range(len(ids))]

    model.eval()
    return label


class Library(NamedTuple):
    fit: Callable[[Rows, Rows, Path], Scores]
    load: Callable[[Path], Labeller]


PEERS = {
    "fastText": Library(train_fasttext, load_fasttext),
    "Linear SVM": Library(train_svm, load_svm),
    "MiniLM": Library(train_minilm, load_transformer),
    "DistilBERT": Library(fetch_distilbert, load_transformer),
}
