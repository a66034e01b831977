"""A default model's BiLSTM and output layer alone, in ONNX Runtime and int8."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import spacy
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from spacy_neuralcls.architectures.bridge.shim import torch_shim

from .timing import Labeller

BATCH_TEXTS = 64


class Network(torch.nn.Module):
    def __init__(self, encoder: Any, output: torch.nn.Linear) -> None:
        super().__init__()
        forwards, backwards = encoder.forwards[0], encoder.backwards[0]
        self.output = output
        self.lstm = torch.nn.LSTM(
            forwards.input_size, forwards.hidden_size, bidirectional=True
        )
        reverse = {f"{x}_reverse": value for x, value in backwards.state_dict().items()}
        self.lstm.load_state_dict(forwards.state_dict() | reverse)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.lstm(x)[0].amax(0))


def onnx_labeller(pipeline: Path, texts: list[str]) -> Labeller:
    """It is given the texts' embeddings ready, in batches of one length each."""
    nlp: Any = spacy.load(pipeline)
    embed, encode, output = nlp.get_pipe("neural_textcat").model.layers
    by_length: dict[int, list[np.ndarray]] = {}
    for rows in embed.predict([*map(nlp.make_doc, texts)]):
        by_length.setdefault(len(rows), []).append(rows)
    batches = [
        np.stack(group[start : start + BATCH_TEXTS], axis=1)
        for group in by_length.values()
        for start in range(0, len(group), BATCH_TEXTS)
    ]
    network = Network(torch_shim(encode).module, torch_shim(output).module.linear)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        exact, small = f"{folder}/float.onnx", f"{folder}/int8.onnx"
        torch.onnx.export(
            network,
            (torch.from_numpy(batches[0][:, :1]),),
            exact,
            input_names=["x"],
            dynamic_axes={"x": {0: "tokens", 1: "texts"}},
            dynamo=False,
        )
        quantize_dynamic(exact, small, weight_type=QuantType.QInt8)
        session = onnxruntime.InferenceSession(small, options)

    def label(_: Sequence[str]) -> list:
        return [session.run(None, {"x": batch})[0].argmax(axis=1) for batch in batches]

    label(texts)
    return label
