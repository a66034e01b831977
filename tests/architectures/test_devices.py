"""What a CPU can check of mixed precision and of the GPU."""

import pytest
import spacy
import torch
from thinc.api import MPSOps, get_current_ops, require_cpu, set_current_ops
from torch.utils._python_dispatch import TorchDispatchMode

from spacy_neuralcls.architectures.bridge import shim
from spacy_neuralcls.models import language
from spacy_neuralcls.models.pipeline import PipelineModel
from spacy_neuralcls.nn.rnn import BiLSTM
from tests.support.pipelines import examples, pipeline, trained, update


class Operations(TorchDispatchMode):
    """Records each operation with the types of its tensors."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        self.seen.update((str(operation), x.dtype) for x in args if torch.is_tensor(x))
        return operation(*args, **kwargs or {})


@pytest.fixture
def saved(tmp_path):
    trained(pipeline("MLP"), 1).to_disk(tmp_path)
    yield tmp_path
    require_cpu()


def test_mixed_precision_pools_and_recurs_in_float32(encoder):
    nlp = trained(pipeline(encoder, mixed_precision=True), 1)
    with Operations() as operations:
        update(nlp, examples(nlp))
    halves = {name for name, dtype in operations.seen if dtype == torch.bfloat16}
    assert halves or encoder == "BiLSTM"
    assert any("embedding_bag" in name for name, _ in operations.seen)
    assert not [name for name in halves if "embedding_bag" in name or "rnn" in name]
    assert torch.float16 not in {dtype for _, dtype in operations.seen}


def test_a_recurrence_turns_autocast_off_on_its_own_device(monkeypatch):
    calls = []
    monkeypatch.setattr(
        torch, "autocast", lambda *a, **k: calls.append((a, k)) or torch.no_grad()
    )
    lstm = BiLSTM(input_width=2, per_token=True, width=4, depth=1, pooling="max")
    lstm.to("meta")(torch.empty(3, 2, device="meta"), torch.tensor([3]).numpy())
    assert calls == [(("meta",), {"enabled": False})] * 2


def test_mps_is_refused_by_name(saved, monkeypatch):
    monkeypatch.setattr(language, "require_gpu", lambda _: set_current_ops(MPSOps()))
    with pytest.raises(ValueError, match="Apple's MPS"):
        PipelineModel(saved, gpu_id=0)
    assert get_current_ops().name != "mps"
    set_current_ops(MPSOps())
    with pytest.raises(ValueError, match=r"^spacy_neuralcls cannot run on Apple's MPS"):
        spacy.load(saved)


def test_a_pipeline_on_the_cpu_does_not_ignore_a_gpu(saved):
    with pytest.raises(ValueError, match="loaded on the CPU"):
        PipelineModel(spacy.load(saved), gpu_id=0)


def test_a_full_gpu_is_not_a_damaged_file(saved, monkeypatch):
    def fail():
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(shim, "current_device", fail)
    with pytest.raises(torch.OutOfMemoryError):
        spacy.load(saved)
    with pytest.raises(ValueError, match="not enough memory") as caught:
        PipelineModel(saved)
    assert "damaged" not in str(caught.value)
