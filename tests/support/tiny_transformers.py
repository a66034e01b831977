"""Hugging Face models that are built on the spot, so that no test downloads one."""

import string

import tokenizers
import torch
import transformers as hf

from tests.support.pipelines import CUES, FILLERS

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
    hf.BertTokenizer(vocab=vocab, do_lower_case=True).save_pretrained(folder)
    return folder


SIZES = {
    "xlnet": {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16, "d_head": 8},
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 2},
    "t5": {
        "d_model": 16,
        "d_kv": 8,
        "d_ff": 16,
        "num_layers": 1,
        "num_heads": 2,
        "decoder_start_token_id": 0,
    },
    "bart": {
        "d_model": 16,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 2,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
    },
    # It takes no attention mask.
    "fnet": {"hidden_size": 16, "num_hidden_layers": 1, "intermediate_size": 16},
}


def save_family(folder, family, *, labels=None):
    """A model of one of `SIZES`, which pads and ends a text as its family does."""
    vocab = {piece: i for i, piece in enumerate(["<pad>", "<unk>", "</s>", *WORDS])}
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocab, "<unk>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    marks = {"unk_token": "<unk>", "eos_token": "</s>"}
    if family != "gpt2":
        marks["pad_token"] = "<pad>"
        splitter.post_processor = tokenizers.processors.TemplateProcessing(
            single="$A </s>", special_tokens=[("</s>", 2)]
        )
    side = "left" if family == "xlnet" else "right"
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=splitter, padding_side=side, **marks
    )
    config = hf.AutoConfig.for_model(
        family,
        vocab_size=len(vocab),
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        **SIZES[family],
        **({"id2label": dict(enumerate(labels))} if labels else {}),
    )
    torch.manual_seed(0)
    kind = hf.AutoModelForSequenceClassification if labels else hf.AutoModel
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
