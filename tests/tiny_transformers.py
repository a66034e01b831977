"""Hugging Face models that are built on the spot, so that no test downloads one."""

import string

import torch
import transformers as hf

from tests.pipelines import CUES, FILLERS

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [*CUES, *FILLERS, "unused", *string.ascii_lowercase, "_"]
MAX_POSITIONS = 32


def save_encoder(folder, *, labels=None, **settings):
    """With `labels`, it is an untrained classifier."""
    pieces = [*SPECIAL, *WORDS, *(f"##{x}" for x in string.ascii_lowercase)]
    if labels:
        settings["id2label"] = dict(enumerate(labels))
    config = hf.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=MAX_POSITIONS,
        **settings,
    )
    torch.manual_seed(0)
    model = (hf.BertForSequenceClassification if labels else hf.BertModel)(config)
    # Words must outweigh positions, as they do in a trained model.
    torch.nn.init.normal_(model.get_input_embeddings().weight, std=1.0)
    model.save_pretrained(folder)
    vocab = {piece: i for i, piece in enumerate(pieces)}
    hf.BertTokenizer(vocab=vocab).save_pretrained(folder)
    return folder
