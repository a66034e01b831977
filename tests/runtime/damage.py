"""Model files that are wrong but have the right checksum, and so reach the checks.

For a longer run than the tests': python -m tests.runtime.damage SECONDS
"""

import hashlib
import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import spacy_neuralcls
from tests.runtime import random_models as made

VALUES = [
    *[0, 1, -1, 2, 7, 64, 2**24, 2**31, 2**32 + 1, 2**64, 0.5, 1e308, float("nan")],
    *[
        True,
        None,
        "",
        "max",
        "I8",
        "F32",
        "(",
        "(a|b)*c",
        [],
        [0],
        [1, 1],
        {},
        {"a": 1},
    ],
]


def join(header, data):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    body = len(text).to_bytes(8, "little") + text + data
    return body + hashlib.sha256(body).digest()


def split(whole):
    end = 8 + int.from_bytes(whole[:8], "little")
    return whole[8:end], whole[end:-32]


def places(value):
    """Each container within some JSON, with one of its keys."""
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else [*value]:
            yield value, key
            yield from places(value[key])


def change_value(tree, rng):
    everywhere = [*places(tree)]
    (holder, key), (other, other_key) = rng.choices(everywhere, k=2)
    kind = rng.random()
    if kind < 0.1:
        del holder[key]
    elif kind < 0.3 and type(holder[key]) is int:
        holder[key] += rng.choice([-4, -1, 1, 4])
    elif kind < 0.4 and isinstance(holder[key], list):
        holder[key].reverse()
    else:
        new = other[other_key] if kind < 0.7 else rng.choice(VALUES)
        holder[key] = json.loads(json.dumps(new))


def change_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 4, 50])):
        data[rng.randrange(len(data))] = rng.choice(
            [0, 127, 128, 255, rng.randrange(256)]
        )
    return bytes(data)


def damaged(whole, rng):
    text, data = split(whole)
    header, kind = json.loads(text), rng.random()
    if kind < 0.1:
        return join(change_bytes(text, rng), data)
    if kind < 0.4:
        return join(text, change_bytes(data, rng))
    if kind < 0.6:
        change_value(header, rng)
    else:
        model = json.loads(header["__metadata__"]["model"])
        for _ in range(rng.choice([1, 1, 2])):
            change_value(model, rng)
        header["__metadata__"]["model"] = json.dumps(model)
    return join(header, data)


def try_damage(seed, path, changes):
    """Whether each changed file was refused or gave finite scores."""
    rng = random.Random(seed)
    model = made.contents(seed, int8=bool(seed % 3))
    whole = made.to_bytes(made.exiting(seed) if seed % 4 == 1 else model)
    for _ in range(changes):
        path.write_bytes(damaged(whole, rng))
        try:
            with (
                made.using(rng.choice(made.COMPILED or ["numpy"])),
                np.errstate(all="ignore"),
            ):
                model = spacy_neuralcls.load(path)
                scores = model.scores(made.texts(seed, 3))
        except ValueError:
            yield "refused"
        else:
            assert scores.shape == (5, len(model.labels))
            assert np.isfinite(scores).all()
            yield "ran"


if __name__ == "__main__":
    counts, end = Counter(), time.time() + float(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        while time.time() < end:
            counts.update(try_damage(1000 + counts.total(), Path(folder, "m.ncls"), 50))
    print(dict(counts))
