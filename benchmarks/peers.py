"""The other libraries of the speed benchmark, trained on one thread.

Each is imported only where it is used, so that it adds to no other's memory.
"""

import pickle
import random
import re
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

from .runs import Scores
from .timing import Labeller

Rows = Sequence[tuple[str, Any]]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH_TEXTS = 32
# Longer texts go faster a few at a time.
BATCH_TOKENS = 1024
EPOCHS = 3
_PUNCTUATION = re.compile(r"([.!?,'/()])")


def accuracy(label: Labeller, rows: Rows) -> float:
    texts, labels = zip(*rows, strict=True)
    return mean(a == b for a, b in zip(label(texts), labels, strict=True))


def clean(text: str) -> str:
    """As in fastText's tutorial: lower case, and spaces around punctuation."""
    return _PUNCTUATION.sub(r" \1 ", text.lower()).replace("\n", " ")


def train_fasttext(train: Rows, dev: Rows, folder: Path) -> Scores:
    """The time is that of the best settings alone."""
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
            best = {"dev": score, "seconds_to_best": seconds}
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
    from .svm import fit_svm

    start = time.process_time()
    model = fit_svm(train, dev)
    seconds = time.process_time() - start
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    return {"seconds_to_best": seconds}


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
            best = {"dev": score, "seconds_to_best": time.process_time() - start}
            model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return best


def fetch_distilbert(train: Rows, dev: Rows, folder: Path) -> Scores:
    """Its makers have fine-tuned it on SST's training phrases."""
    import transformers as hf

    for kind in (hf.AutoTokenizer, hf.AutoModelForSequenceClassification):
        kind.from_pretrained(DISTILBERT).save_pretrained(folder)
    return {}


def load_transformer(folder: Path) -> Labeller:
    import transformers as hf
    from thinc.api import get_torch_default_device

    model = hf.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    return _transformer(model.to(get_torch_default_device()), tokenizer)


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
            logits = model(**inputs.convert_to_tensors("pt").to(model.device)).logits
            found.update(zip(batch, logits.argmax(1).tolist(), strict=True))
        return [model.config.id2label[found[i]].lower() for i in range(len(ids))]

    model.eval()
    return label
