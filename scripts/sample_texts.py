"""Write short texts of everyday genres with GPT-2, for pretraining the base.

Openly licensed corpora are mostly edited prose. People classify opinions, requests,
questions and chat, so those are sampled from a language model instead. Each text
continues a heading and an opening word or two, and the heading is then dropped.
"""

import random
import re
from pathlib import Path
from typing import Annotated, Any

import srsly
import torch
import typer
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from tqdm import trange
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.pytorch_utils import Conv1D

MODEL = "openai-community/gpt2"
GENRES = Path("assets/genres.yml")
BATCH_PROMPTS, SAMPLES = 32, 8
TOP_K = 100
TEMPERATURE = 0.85
LAST_SENTENCE_END = re.compile(r".*[.!?](?=\W|$)")


def main(
    output: Path, batches: Annotated[int, typer.Option(min=1)] = 26, seed: int = 0
) -> None:
    """Write batches of 256 texts to OUTPUT, one text a line."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    genres = srsly.read_yaml(GENRES)["genres"]
    turns = [genre for genre in genres.values() for _ in range(genre["share"])]
    rng.shuffle(turns)
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model = load_model()
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("w", encoding="utf-8") as file:
        for batch in trange(batches, desc="Sampling"):
            genre = turns[batch % len(turns)]
            openings = rng.choices(genre["openings"].split("|"), k=BATCH_PROMPTS)
            prompts = [heading(genre, rng) + opening for opening in openings]
            inputs = tokenizer(prompts, padding=True, return_tensors="pt")
            tokens = sample(model, **inputs, length=genre["tokens"])
            endings = tokenizer.batch_decode(tokens)
            for i, ending in enumerate(endings):
                text = openings[i // SAMPLES] + ending.partition(tokenizer.eos_token)[0]
                # A new line or a closing quote ends the text that was asked for.
                line = re.split(r'\n|"(?!\w)', text)[0].strip(" ,")
                whole = LAST_SENTENCE_END.match(line)
                print(whole[0] if whole else line, file=file, flush=True)


def load_model() -> Any:
    """Load the model with its inner layers in int8, which is twice as fast on a CPU."""
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Conv1D):
                linear = torch.nn.Linear(*layer.weight.shape)
                linear.load_state_dict({"weight": layer.weight.T, "bias": layer.bias})
                setattr(parent, name, linear)
    settings = {torch.nn.Linear: per_channel_dynamic_qconfig}
    quantize_dynamic(model.transformer, settings, inplace=True)
    return model


def heading(genre: dict[str, Any], rng: random.Random) -> str:
    """Choose one of the genre's headings, and fill in its topic and its tone."""
    topic = rng.choice(genre["topics"].split(", "))
    tone = rng.choice(genre.get("tones", "").split(", "))
    return rng.choice(genre["headings"]).format(topic=topic, tone=tone)


@torch.inference_mode()
def sample(
    model: Any, input_ids: torch.Tensor, attention_mask: torch.Tensor, length: int
) -> torch.Tensor:
    """Continue each prompt `SAMPLES` times, by top-k sampling.

    `generate` would read a prompt once for each sample, and draw over all tokens.
    """
    positions = (attention_mask.cumsum(1) - 1).clamp(min=0)
    cache, chosen = DynamicCache(), []
    for i in range(length):
        logits = model(
            input_ids,
            attention_mask=attention_mask,
            position_ids=positions,
            past_key_values=cache,
            logits_to_keep=1,
        ).logits[:, -1]
        if i == 0:
            cache.batch_repeat_interleave(SAMPLES)
            logits, attention_mask, positions = (
                each.repeat_interleave(SAMPLES, 0)
                for each in (logits, attention_mask, positions)
            )
        logits, candidates = logits.topk(TOP_K, sorted=False)
        choice = torch.multinomial((logits / TEMPERATURE).softmax(1), 1)
        input_ids = candidates.gather(1, choice)
        attention_mask = torch.nn.functional.pad(attention_mask, (0, 1), value=1)
        positions = positions[:, -1:] + 1
        chosen.append(input_ids)
    return torch.cat(chosen, 1)


if __name__ == "__main__":
    typer.run(main)
