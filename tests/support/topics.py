"""Made-up texts on topics that a model can learn, and tables of them."""

import csv
import random

TOPICS = {
    "billing": ["invoice", "refund", "charge", "payment", "receipt", "price"],
    "delivery": ["parcel", "courier", "van", "driver", "tracking", "doorstep"],
    "account": ["password", "login", "profile", "username", "signup", "settings"],
    "chat": ["weather", "football", "holiday", "dinner", "music", "garden"],
}
FILLERS = [
    "my",
    "the",
    "is",
    "a",
    "please",
    "help",
    "about",
    "today",
    "with",
    "this",
    "why",
    "was",
    "not",
    "again",
]


def topic_rows(count, labels=("billing", "delivery", "account"), seed=0):
    """(text, label) pairs, with the labels in turn and no text twice."""
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        label = labels[len(rows) % len(labels)]
        words = rng.sample(TOPICS[label], 2) + rng.sample(FILLERS, 4)
        rows[" ".join(rng.sample(words, len(words)))] = label
    return [*rows.items()]


def write_rows(path, rows, header=("text", "label")):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return str(path)


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [*csv.DictReader(file)]
