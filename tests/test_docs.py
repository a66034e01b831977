"""The manual: each page's short examples run in order, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from spacy.cli import app as spacy_app
from spacy.vocab import Vocab
from typer.testing import CliRunner

from spacy_neuralcls.defaults import DEFAULT_TEACHER, MULTILINGUAL_TEACHER
from spacy_neuralcls.distillation import budget, standings
from spacy_neuralcls.training import schedule
from tests.support import treebank
from tests.support.commands import neuralcls
from tests.support.pipelines import gold_docs
from tests.support.server import serving

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# These need a download, a shell, a cluster or minutes.
LONG = re.compile(r"^(pip|make) |spacy (download|project)|-m benchmarks| \| |--workers")
FEW_STEPS = ["--training.max_steps", "2", "--training.eval_frequency", "2"]


def examples(page):
    """Each Python block whole, and each command by itself."""
    text = page.read_text("utf-8")
    for kind, block in BLOCK.findall(text):
        if kind == "python":
            found = [block]
        else:
            found = block.replace("\\\n", "").splitlines() if kind == "sh" else []
        yield from ((kind, code) for code in found if not LONG.search(code))


def write_tables():
    names = ["tickets", "more", "reviews", "dev", "test", "new", "scores"]
    for seed, name in enumerate([*names, "orders"]):
        docs = gold_docs(Vocab(), 45, seed=seed)
        rows = [
            {"text": doc.text, "subject": "Help", "body": doc.text}
            | (
                doc.cats
                if name == "scores"
                else {"label": max(doc.cats, key=doc.cats.get)}
            )
            | ({"channel": doc[0].text, "amount": len(doc)} if name == "orders" else {})
            for doc in docs
        ]
        with open(f"given/{name}.csv", "w", newline="", encoding="utf-8") as file:
            keys = ["text", *docs[0].cats] if name == "scores" else rows[0]
            writer = csv.DictWriter(file, keys, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
    for name in ("train", "dev", "inbox"):
        Path(f"given/{name}.txt").write_text("\n".join(doc.text for doc in docs))


def write_inputs():
    """The files that the examples name, in the folder "given"."""
    Path("given/parts").mkdir(parents=True)
    write_tables()
    for seed, name in enumerate(("train", "dev", "test")):
        Path(f"given/{name}.ptb").write_text(treebank.brackets(24, seed))
    Path("given/sentiment.ptb").write_text(treebank.sentiment_brackets())
    for folder in ("configs", "assets/demo"):
        shutil.copytree(ROOT / folder, Path("given", folder))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Keeps the folders that every page starts from, once they are made."""
    return tmp_path_factory.mktemp("shared")


def make_once(shared, name, make):
    if (shared / name).exists():
        shutil.copytree(shared / name, name)
    else:
        make()
        shutil.copytree(name, shared / name)


def provide(code, shared, tiny_encoder):
    """What an example reads, unless an earlier one has written it."""
    inputs = re.sub(r"--output \S+", "", code)
    for path in Path("given").iterdir():
        if path.name in inputs and not Path(path.name).exists():
            (shutil.copytree if path.is_dir() else shutil.copy)(path, path.name)
    if re.search(r"""[ "]model(/|"[,)]| |$)""", inputs) and not Path("model").exists():
        train = partial(neuralcls, "train", "given/tickets.csv", "-o", "model")
        make_once(shared, "model", train)
    if not Path(DEFAULT_TEACHER).exists():
        shutil.copytree(tiny_encoder, DEFAULT_TEACHER)
        shutil.copytree(tiny_encoder, MULTILINGUAL_TEACHER)


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


def curl(server, code):
    """The server is on a free port, and not on the one that the page names."""
    _, url, *data = shlex.split(code)
    status, body = server.request(urlsplit(url).path, data[-1] if data else None)
    assert status == 200, body


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, short_runs, shared, tiny_encoder, servers, monkeypatch):
    # The examples must run, and need not learn.
    monkeypatch.setattr(schedule, "STEPS_FACTOR", 1)
    monkeypatch.setattr(schedule, "NARROW_STEPS_FACTOR", 1)
    monkeypatch.setattr(schedule, "EVALUATIONS", 1)
    monkeypatch.setattr(schedule, "PARSER_PASSES", 1)
    monkeypatch.setattr(schedule, "PARSER_MIN_STEPS", 2)
    monkeypatch.setattr(budget, "MAX_COPIES", 1)
    monkeypatch.setattr(standings, "ROUNDS", 1)
    make_once(shared, "given", write_inputs)
    names = {}
    for kind, code in examples(page):
        provide(code, shared, tiny_encoder)
        if kind == "python":
            exec(code, names)
        elif code.startswith("neuralcls serve "):
            server = servers.enter_context(serving(code.split()[2]))
        elif code.startswith("curl "):
            curl(server, code)
        elif code.startswith("neuralcls "):
            neuralcls(*shlex.split(code)[1:])
        else:
            words = shlex.split(code.removeprefix("python -m spacy "))
            result = CliRunner().invoke(
                spacy_app,
                words + FEW_STEPS * (words[0] == "train"),
                catch_exceptions=False,
            )
            assert result.exit_code == 0, (code, result.output)


def anchors(page):
    titles = re.findall(
        r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE
    )
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), (name, anchor)
