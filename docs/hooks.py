"""MkDocs hooks: write the reference of the commands, and keep the manual short."""

import html
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from spacy_neuralcls.cli import app

MARKER = "<!-- commands -->"
MAX_WORDS = 22_000

log = logging.getLogger("mkdocs.hooks")
page_words: dict[str, int] = {}


def describe_commands() -> Iterator[str]:
    """Yield Markdown blocks. An option that a command shares is only named."""
    group: Any = typer.main.get_command(app)
    described: set[str] = set()
    for name, command in {"neuralcls": group, **group.commands}.items():
        usage = " ".join(command.collect_usage_pieces(typer.Context(command)))
        yield f"## {name}"
        yield f"`{name if command is group else f'neuralcls {name}'} {usage}`"
        yield command.help
        items, shared = [], []
        for parameter in command.params:
            item = describe(parameter, typer.Context(command))
            if item not in described:
                items.append(item)
            elif parameter.param_type_name == "option":
                shared.append(f"`{parameter.opts[0]}`")
            described.add(item)
        yield "\n".join(items)
        if shared:
            yield f"It also takes {', '.join(shared)}."


def describe(parameter: Any, context: typer.Context) -> str:
    spelling, meaning = parameter.get_help_record(context)
    return f"- `{spelling}`: {html.escape(' '.join(meaning.split()))}"


def count_words(text: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in text.split())


def on_page_markdown(markdown: str, **_: Any) -> str:
    if MARKER not in markdown:
        return markdown
    return markdown.replace(MARKER, "\n\n".join(describe_commands()))


def on_page_content(content: str, page: Any, **_: Any) -> None:
    page_words[page.url] = count_words(re.sub(r"<[^>]*>", "", content))


def on_post_build(config: Any) -> None:
    readme = Path(config.config_file_path).with_name("README.md").read_text("utf-8")
    total = count_words(readme) + sum(page_words.values())
    level = logging.WARNING if total > MAX_WORDS else logging.INFO
    log.log(level, f"With the README, the manual has {total:,} of {MAX_WORDS:,} words.")
