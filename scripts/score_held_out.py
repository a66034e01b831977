"""Write a model's scores on the rows that `neuralcls train` held out."""

from pathlib import Path

import srsly
import typer

from spacy_neuralcls.models.history import FOLDS_KEY, META_KEY
from spacy_neuralcls.workflows.evaluate import evaluate


def main(model: Path, scores: Path, page: Path, gpu_id: int = -1) -> None:
    """With few rows, the scores are those of cross-validation, and there is no page."""
    meta = srsly.read_json(model / "model-best" / "meta.json")
    if FOLDS_KEY not in meta[META_KEY]:
        dev = model / "corpus" / "dev.spacy"
        evaluate(
            model, dev, json_path=scores, report_path=page, gpu_id=gpu_id, force=True
        )
        return
    # The saved model has learned every row, so scoring it again would flatter it.
    srsly.write_json(scores, meta["performance"])
    page.unlink(missing_ok=True)
    print(f"Wrote the cross-validated scores to {scores}. No row is left for a report.")


if __name__ == "__main__":
    typer.run(main)
