"""A process that holds one contender, so that none shares a cache or a peak."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from .contenders import CONTENDERS
from .timing import Labeller

_label: Labeller


def load(title: str, gpu_id: int) -> None:
    global _label
    if gpu_id >= 0:
        from thinc.api import require_gpu

        require_gpu(gpu_id)
    _label = CONTENDERS[title].load(gpu_id)
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def seconds(texts: Sequence[str]) -> float:
    start = time.perf_counter()
    _label(texts)
    return time.perf_counter() - start


def latencies(texts: Sequence[str]) -> list[float]:
    return [seconds([text]) for text in texts]


def peak_bytes() -> int:
    # getrusage would start from the parent's peak.
    status = Path("/proc/self/status").read_text("utf-8")
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
