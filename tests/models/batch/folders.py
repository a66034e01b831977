"""Runs `predict` on a folder of parts."""

import csv

from spacy_neuralcls.workflows.predict_folder import predict_folder

TEXTS = ["my parcel", "", "the invoice again", "new password"]


def write(path, texts):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])


def run(model, source, **options):
    lines = []
    output = source.parent / "out"
    return predict_folder(model, source, output, report=lines.append, **options), lines
