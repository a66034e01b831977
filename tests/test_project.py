"""project.yml's workflows, run on tiny data sets in this process. Nothing downloads."""

import csv
import hashlib
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from spacy.cli import app as spacy_app
from typer.testing import CliRunner
from weasel.cli import run as weasel_run

import spacy_neuralcls
from scripts import prepare, score_held_out
from tests.support import treebank
from tests.support.commands import neuralcls

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "assets" / "demo"
SPLITS = ("train", "dev", "test")
ONE_STEP = ["--training.max_steps", "1", "--training.eval_frequency", "2"]


def md5(text):
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def tiny_downloads():
    """Each data set in its own format, by the name of its file."""
    rows = [(f"where is bus {i}", i // 12) for i in range(24)]
    trec = "\n".join(f"{['LOC', 'NUM'][y]}:other {text}" for text, y in rows)
    banking = "text,category\n" + "\n".join(
        f"{text},intent_{i % 3}" for i, (text, _) in enumerate(rows)
    )
    emotions = "\n".join(f"{text}\t{y}\tid" for text, y in rows)
    words = (
        "1\tthe\t_\tDET\t_\t_\t2\tdet\t_\t_\n2\tbus\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"
    )
    grades = treebank.sentiment_brackets(24).replace("(2 ", "(4 ").replace("(1 ", "(2 ")
    files = {
        "trec/TREC.train": trec,
        "trec/TREC.test": trec,
        "banking77/train.csv": banking,
        "banking77/test.csv": banking.replace("where", "when"),
        "goemotions/labels.txt": "anger\njoy",
        "gum/splits.md": "".join(f"## {split}\n  * GUM_bus\n" for split in SPLITS),
        "gum/const/GUM_bus.ptb": treebank.brackets(8),
    }
    for split in SPLITS:
        files[f"sst/{split}.txt"] = grades
        files[f"goemotions/{split}.tsv"] = emotions
        files[f"ewt/en_ewt-ud-{split}.conllu"] = 4 * words
    return {f"assets/downloads/{name}": text for name, text in files.items()}


def spacy_command(*arguments):
    result = CliRunner().invoke(spacy_app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def run_in_process(command, capture):
    """Stands in for a new Python. Training stops early, and no wheel is built."""
    match command[1:]:
        case ["scripts/prepare.py", name]:
            prepare.main(name)
        case ["scripts/score_held_out.py", *paths, "--gpu-id", gpu]:
            score_held_out.main(*map(Path, paths), int(gpu))
        case ["-m", "spacy_neuralcls", *arguments]:
            print(neuralcls(*arguments))
        case ["-m", "spacy", "train", *arguments]:
            spacy_command("train", *arguments, *ONE_STEP)
        case ["-m", "spacy", "package", *arguments]:
            spacy_command("package", *arguments, "--build", "none")
        case ["-m", "spacy", *arguments]:
            spacy_command(*arguments)
        case _:
            pytest.fail(f"unknown command: {command}")


@pytest.fixture
def project(short_runs, monkeypatch):
    """A copy of the project in the current folder, and a function that runs it."""
    for folder in ("scripts", "assets/demo", "assets/spam"):
        shutil.copytree(ROOT / folder, folder)
    Path("configs").mkdir()
    for path in (ROOT / "configs").glob("*.cfg"):
        text = path.read_text("utf-8").replace("rows = 50000", "rows = 500")
        text = text.replace('Embed.v1"', 'Embed.v1"\nrows = 500')
        Path("configs", path.name).write_text(text, "utf-8")
    downloads, text = tiny_downloads(), (ROOT / "project.yml").read_text("utf-8")
    for name, content in downloads.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode())
    for asset in srsly.yaml_loads(text)["assets"]:
        text = text.replace(asset["checksum"], md5(downloads[asset["dest"]]))
    Path("project.yml").write_text(text, "utf-8")
    monkeypatch.setattr(prepare, "GUM_CHECKSUM", md5(3 * treebank.brackets(8)))
    monkeypatch.setattr(weasel_run, "run_command", run_in_process)

    def run(workflow, **variables):
        options = [f"--vars.{name}={value}" for name, value in variables.items()]
        return spacy_command("project", "run", workflow, ".", *options)

    return run


@pytest.mark.parametrize(
    ("workflow", "variables", "models", "score"),
    [
        ("sentiment", {"sst": "sst5"}, ["sst5_mlp"], "cats_micro_f"),
        ("questions", {}, ["trec_mlp"], "cats_micro_f"),
        ("intents", {}, ["banking77_mlp"], "cats_micro_f"),
        ("emotion", {}, ["emotion7_mlp"], "cats_micro_f"),
        ("spam", {}, ["spam_mlp"], "cats_accuracy"),
        ("tagging", {}, ["ewt_mlp"], "tag_acc"),
        ("language", {}, ["ewt_lm"], None),
        ("parser", {"parser": "cnn"}, ["gum_cnn"], "bracket_f"),
        ("phrases", {}, ["sst2_phrases"], "cats_accuracy"),
    ],
)
def test_a_workflow_goes_from_data_to_package(
    project, workflow, variables, models, score
):
    vectors = spacy.blank("en")
    for word, row in zip(["the", "bus"], np.eye(2, 200, dtype="f"), strict=True):
        vectors.vocab.set_vector(word, row)
    vectors.to_disk("vectors")
    shared = {"encoder": "mlp", "seed": 7, "vectors": "vectors", "version": "1.2.3"}
    project(workflow, **shared | variables)
    for model in models:
        config = spacy.util.load_config(f"training/{model}/model-best/config.cfg")
        assert config["system"]["seed"] == 7
        assert Path(config["paths"]["vectors"]).name == "vectors"
        assert Path(f"packages/en_{model}-1.2.3/setup.py").exists()
    if score:
        assert 0 <= srsly.read_json(f"metrics/{models[-1]}.json")[score] <= 1


@pytest.mark.usefixtures("folds")
@pytest.mark.parametrize("encoder", ["mlp", "perceptron"])
def test_the_spam_workflow_scores_only_rows_that_were_held_out(project, encoder):
    project("spam", encoder=encoder)
    scores = srsly.read_json(f"metrics/spam_{encoder}.json")
    record = srsly.read_json(f"training/spam_{encoder}/model-best/meta.json")
    assert ("folds" in record["neuralcls"]) == (encoder == "mlp")
    assert scores["cats_accuracy"] == pytest.approx(record["neuralcls"]["dev_score"])
    assert Path(f"metrics/spam_{encoder}.html").exists() == (encoder != "mlp")


def test_the_distill_workflow_runs(project, tiny_encoder):
    project("distill", teacher=tiny_encoder, encoder="mlp")
    assert "cats_accuracy" in srsly.read_json("metrics/banking77_student_mlp.json")
    assert Path("packages/en_banking77_student_mlp-0.1.0/setup.py").exists()


def test_make_demo_labels_with_the_model_of_train(project):
    (line,) = re.findall(r"-m spacy (.*demo.*)", (ROOT / "Makefile").read_text("utf-8"))
    output = spacy_command(*shlex.split(line))
    neuralcls("train", f"{DEMO}/train.csv", f"--dev={DEMO}/dev.csv", "--output=model")
    assert neuralcls("predict", "model", f"{DEMO}/new.txt") in output
    texts = (DEMO / "new.txt").read_text("utf-8").splitlines()
    demo, expected = map(spacy_neuralcls.load, [*Path("training").iterdir(), "model"])
    np.testing.assert_array_equal(demo.scores(texts), expected.scores(texts))


def test_a_damaged_download_is_refused(project):
    Path("assets/downloads/trec/TREC.test").write_text("LOC:city Where?", "utf-8")
    with pytest.raises(SystemExit, match="has the checksum"):
        prepare.main("trec")


def test_assets_have_checksums_and_fixed_revisions():
    assets = srsly.read_yaml(ROOT / "project.yml")["assets"]
    assert assets
    for asset in assets:
        assert re.fullmatch(r"[0-9a-f]{32}", asset["checksum"]), asset["dest"]
        assert re.search(r"/[0-9a-f]{40}/", asset["url"]), asset["dest"]


def read_split(split):
    with (DEMO / f"{split}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_no_demo_text_occurs_twice():
    texts = [row["text"] for split in SPLITS for row in read_split(split)]
    texts += (DEMO / "new.txt").read_text("utf-8").splitlines()
    assert len({re.sub(r"\W", "", text.lower()) for text in texts}) == len(texts)


@pytest.mark.parametrize("split", SPLITS)
def test_demo_split_has_every_label(split):
    labels = {row["label"] for row in read_split(split)}
    assert labels == {"account", "billing", "delivery", "returns", "technical"}
