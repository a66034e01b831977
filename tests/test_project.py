"""project.yml and the bundled sample. Nothing here downloads."""

import csv
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import pytest
from weasel.util import load_project_config

from spacy_neuralcls.training.archs import TUNING
from tests.support.commands import neuralcls, write_csv

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "assets" / "demo"
SPLITS = ("train", "dev", "test")
TASKS = ("sentiment", "questions", "intents", "emotion", "tagging", "parser")

Project = dict[str, Any]


def load_project(folder: Path, **variables: object) -> Project:
    # Loading makes the project's directories, so load a copy.
    shutil.copy(ROOT / "project.yml", folder)
    overrides = {f"vars.{name}": value for name, value in variables.items()}
    return load_project_config(folder, overrides=overrides)


def commands(project: Project) -> dict[str, dict[str, Any]]:
    return {command["name"]: command for command in project["commands"]}


def read_split(split: str) -> list[dict[str, str]]:
    with (DEMO / f"{split}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return load_project(tmp_path)


def test_workflows_name_every_command_and_no_other(project: Project) -> None:
    steps = {step for steps in project["workflows"].values() for step in steps}
    assert steps == set(commands(project))


@pytest.mark.parametrize("task", TASKS)
def test_workflow_goes_from_data_to_package(project: Project, task: str) -> None:
    stages = ("convert", "train", "evaluate", "package")
    assert project["workflows"][task] == [f"{task}-{stage}" for stage in stages]


@pytest.mark.parametrize(
    "encoder", [a for a, t in TUNING.items() if "tagger" in t.tasks]
)
def test_every_dependency_has_a_source(tmp_path: Path, encoder: str) -> None:
    project = load_project(tmp_path, encoder=encoder)
    for workflow, steps in project["workflows"].items():
        made = (
            set()
            if workflow in ("demo", "spam")
            else {a["dest"] for a in project["assets"]}
        )
        for step in steps:
            command = commands(project)[step]
            for path in command["deps"]:
                shipped = path.startswith(
                    ("assets/demo/", "assets/spam/", "configs/", "scripts/")
                )
                assert (ROOT / path).exists() if shipped else path in made, (step, path)
            made.update(command.get("outputs", []))


@pytest.mark.parametrize("task", ["demo", *TASKS])
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "--paths.vectors null"),
        ({"vectors": None}, "--paths.vectors null"),
        ({"vectors": "en_core_web_lg"}, "--paths.vectors en_core_web_lg"),
        ({"encoder": "mlp", "parser": "mlp"}, "_mlp.cfg"),
        ({"gpu": 0}, "--gpu-id 0"),
        ({"seed": 7}, "--system.seed 7"),
    ],
)
def test_variables_reach_training(
    tmp_path: Path, task: str, variables: dict[str, object], expected: str
) -> None:
    (script,) = commands(load_project(tmp_path, **variables))[f"{task}-train"]["script"]
    assert expected in script


def test_the_distill_workflow_runs(tmp_path, short_runs, tiny_encoder):
    project = load_project(tmp_path, teacher=str(tiny_encoder), encoder="mlp")
    for seed, split in enumerate(SPLITS):
        source = write_csv(f"{split}.csv", 60, seed=seed)
        neuralcls("convert", source, "corpus/banking77")
    for step in ("distill-train", "distill-evaluate"):
        (script,) = commands(project)[step]["script"]
        neuralcls(*shlex.split(script.removeprefix("python -m spacy_neuralcls")))
        assert all(Path(path).exists() for path in commands(project)[step]["outputs"])


def test_assets_have_checksums_and_fixed_revisions(project: Project) -> None:
    assert project["assets"]
    for asset in project["assets"]:
        assert re.fullmatch(r"[0-9a-f]{32}", asset["checksum"]), asset["dest"]
        assert re.search(r"/[0-9a-f]{40}/", asset["url"]), asset["dest"]


@pytest.mark.parametrize("step", ["demo-evaluate", "demo-predict"])
def test_demo_prints_its_results_every_time(project: Project, step: str) -> None:
    # Weasel skips a command only if it has outputs.
    assert not commands(project)[step].get("outputs")


def test_no_demo_text_occurs_twice() -> None:
    texts = [row["text"] for split in SPLITS for row in read_split(split)]
    texts += (DEMO / "new.txt").read_text("utf-8").splitlines()
    assert len({re.sub(r"\W", "", text.lower()) for text in texts}) == len(texts)


@pytest.mark.parametrize("split", SPLITS)
def test_demo_split_has_every_label(split: str) -> None:
    labels = {row["label"] for row in read_split(split)}
    assert labels == {"account", "billing", "delivery", "returns", "technical"}
