"""What importing the package, and spaCy's loading of it, may do to a process."""

import json
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parent.parent / "spacy_neuralcls"
STACK_READING = re.compile(r"currentframe\(|_getframe\(|inspect\.stack\(|_stack\(\)")

SCRIPT = """
import gc, json, os, signal, sys
import spacy

def state():
    handlers = [str(signal.getsignal(number)) for number in signal.Signals]
    return handlers, gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()

def record_hook(**_):
    hooks.append(sys._getframe(1).f_globals["__name__"])

hooks, before = [], state()
os.register_at_fork = record_hook
nlp = spacy.blank("en")
modules = [name for name in sys.modules if name.startswith("spacy_neuralcls")]
for factory in ("tree_builder", "constituency_parser", "neural_lm", "neural_textcat"):
    nlp.add_pipe(factory)
hooks = [name for name in hooks if name.startswith("spacy_neuralcls")]
print(json.dumps({"modules": modules, "hooks": hooks, "same": state() == before}))
"""


def test_spacy_imports_only_entry_points_and_the_process_is_left_alone():
    output = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, check=True
    )
    found = json.loads(output.stdout)
    assert "spacy_neuralcls.components.factories" in found["modules"]
    assert len(found["modules"]) < 15, found["modules"]
    assert found["same"]
    assert not found["hooks"]


def test_the_call_stack_is_read_in_one_place():
    readings = [
        path.name
        for path in PACKAGE.rglob("*.py")
        for _ in STACK_READING.finditer(path.read_text("utf-8"))
    ]
    assert readings == ["caller.py"]
    graph = grimp.build_graph("spacy_neuralcls", cache_dir=None)
    users = graph.find_modules_that_directly_import(
        "spacy_neuralcls.architectures.caller"
    )
    assert users == {
        "spacy_neuralcls.architectures.classifier",
        "spacy_neuralcls.architectures.perceptron.layer",
    }


def test_no_modules_import_each_other():
    graph = grimp.build_graph("spacy_neuralcls", cache_dir=None)
    # The top of the package imports its public names only when they are used.
    graph.remove_module("spacy_neuralcls")
    imports = {
        name: graph.find_modules_directly_imported_by(name) for name in graph.modules
    }
    assert len([*TopologicalSorter(imports).static_order()]) == len(imports)
