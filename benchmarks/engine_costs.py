"""What else a served model costs: latency, start-up, size and growth."""

import gc
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import spacy

import spacy_neuralcls
from spacy_neuralcls.models.location import folder_size

from .contenders import Ours
from .onnx_peer import onnx_labeller
from .runs import Scores
from .timing import Labeller, cpu_seconds

ROUNDS, SLOW_ROUNDS = 7, 3
NETWORKS_WITH_DOCS = ("rnn", "treelstm")
WARM_UP_TEXTS = 3000
NATIVE = Path(spacy_neuralcls.__file__).parent / "runtime" / "native"

_MEMORY = """
import json, sys, time, spacy_neuralcls
def peak():
    status = open("/proc/self/status").read()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
model = spacy_neuralcls.load(sys.argv[1])
model.predict(["My parcel is late."])
found = [time.process_time(), peak()]
for batch in range(int(sys.argv[2])):
    words = ([f"w{batch}x{i}y{j}" for j in range(10)] for i in range(1000))
    model.predict([*map(" ".join, words)])
    found.append(peak())
print(json.dumps(found))
"""


def measure(
    path: Path, known: list[str], dev: list[str], texts: list[str]
) -> dict[str, str]:
    """Measure each row of the table. `known` are the training texts."""
    warm_up, pipeline = known[:WARM_UP_TEXTS], path.with_name("model-best")

    def load(threads: int = 1) -> Labeller:
        predict = spacy_neuralcls.load(path, threads=threads).predict
        predict(known[:10_000])
        if threads > 1:
            # Each thread keeps its own words, and has met only its share of those.
            predict(known[:10_000][::-1])
        return predict

    predict = load()
    latency = median(_wall_seconds(predict, [text]) for text in texts)
    starts = [_new_process(path, 0) for _ in range(SLOW_ROUNDS)]
    flood = _new_process(path, 100)
    onnx = onnx_labeller(pipeline, texts)
    over_onnx = _ratio(lambda: onnx, load, texts, cpu_seconds, SLOW_ROUNDS)
    of_blank = _ratio(
        lambda: _piping(spacy.blank("en"), warm_up),
        lambda: _piping(spacy.load(pipeline), warm_up),
        texts,
        cpu_seconds,
        SLOW_ROUNDS,
    )
    threads = _ratio(load, lambda: load(2), dev + texts, _wall_seconds, ROUNDS)
    more, longer = _growth(predict, known)
    return {
        "One text alone, median": f"{1000 * latency:.3f} ms",
        "New process to first answer": f"{median(x[0] for x in starts):.2f} CPU s",
        "Peak memory by then": f"{starts[0][1] / 1e6:.0f} MB",
        "Peak after 200,000 new words; a million": (
            f"{flood[21] / 1e6:.0f}; {flood[-1] / 1e6:.0f} MB"
        ),
        "File": f"{path.stat().st_size / 1e6:.1f} MB",
        "Pipeline": f"{folder_size(pipeline) / 1e6:.0f} MB",
        "Rate over ONNX Runtime's": f"{over_onnx:.1f}",
        "Rate of `nlp.pipe` over a blank pipeline's": f"{of_blank:.2f}",
        "Rate on two threads over one": f"{threads:.2f}",
        "Time for ten times the texts": f"{more:.1f}",
        "Time for ten times the length": f"{longer:.1f}",
    }


def growth_with_docs(sentences: list[str]) -> Scores:
    """Time ten texts of 5,000 words, as a multiple of ten of 500, for each network."""
    words, rng, found = " ".join(sentences).split(), random.Random(0), {}
    for run in map(Ours, NETWORKS_WITH_DOCS):
        run.train()
        label, totals = run.load(gpu_id=-1), {500: 0.0, 5000: 0.0}
        label(sentences)
        gc.collect()
        for length in [*totals] * SLOW_ROUNDS:
            texts = [" ".join(rng.choices(words, k=length)) for _ in range(10)]
            totals[length] += cpu_seconds(label, texts)
        found[run.title] = totals[5000] / totals[500]
    return found


def shares_of_peak() -> Scores:
    source = Path(__file__).with_name("int8_peak.c")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        flags = ["-O3", "-ffp-contract=off", "-fno-trapping-math", f"-I{NATIVE}"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    product, step = zip(*(map(float, line.split()) for line in lines), strict=True)
    return {
        "The recurrent product": median(product),
        "The LSTM's whole step": median(step),
    }


def _ratio(
    load_first: Callable[[], Labeller],
    load_second: Callable[[], Labeller],
    texts: list[str],
    seconds: Callable[[Labeller, Sequence[str]], float],
    rounds: int,
) -> float:
    """The second's rate over the first's. Each round loads both anew."""
    ratios = []
    for _ in range(rounds):
        first, second = load_first(), load_second()
        # What loading left would otherwise be collected in one of the timings.
        gc.collect()
        ratios.append(seconds(first, texts) / seconds(second, texts))
    return median(ratios)


def _wall_seconds(label: Labeller, texts: Sequence[str]) -> float:
    start = time.perf_counter()
    label(texts)
    return time.perf_counter() - start


def _piping(nlp: spacy.Language, warm_up: list[str]) -> Labeller:
    def label(texts: Sequence[str]) -> list:
        return [len(doc.cats) for doc in nlp.pipe(texts)]

    label(warm_up)
    return label


def _new_process(path: Path, batches: int) -> list[float]:
    """CPU time to the first answer, and the peak memory then and after each batch."""
    command = [sys.executable, "-c", _MEMORY, str(path), str(batches)]
    return json.loads(subprocess.check_output(command))


def _growth(label: Labeller, known: list[str]) -> tuple[float, float]:
    """Times as multiples of that for 20 texts of 500 words."""
    words, rng = " ".join(known[:10_000]).split(), random.Random(0)

    def seconds(count: int, length: int) -> float:
        texts = [" ".join(rng.choices(words, k=length)) for _ in range(count)]
        return cpu_seconds(label, texts)

    rounds = [
        (seconds(20, 500), seconds(200, 500), seconds(20, 5000)) for _ in range(ROUNDS)
    ]
    return median(b / a for a, b, _ in rounds), median(c / a for a, _, c in rounds)
