"""The record of a labelled part, which tells a later run what it was made from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from ...data.files.outputs import Target
from ...data.options import ReadOptions
from ...messages import InputError, option
from .answers import AnswerOptions

RECORD_VERSION = 2


class Settings(NamedTuple):
    """What a part was labelled with. If it changes, the part must be done again."""

    digest: str
    component: str | None
    options: ReadOptions
    format: str
    answers: AnswerOptions


@dataclass(frozen=True)
class PartRecord:
    """What a part's output was made from.

    Attributes:
        source: The input's size and time.
        output: The output's checksum.
        replaces: The checksum of an old output, while that is being replaced.
    """

    settings: Settings
    source: list[int]
    output: str
    replaces: str | None = None

    @classmethod
    def from_disk(cls, path: Path) -> "PartRecord":
        try:
            saved = json.loads(path.read_bytes())
            digest, component, options, format = saved["job"]
            # Parsed, so that an option that is added later leaves old records valid.
            options = ReadOptions.from_dict(json.loads(options))
            answers = AnswerOptions(**saved["answers"])
            return cls(
                Settings(digest, component, options, format, answers),
                saved["source"],
                saved["output"],
                saved["replaces"],
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            force = option("force", True)
            cause = f"this record is damaged or too old. Use {force} to redo its part."
            raise InputError(path, cause) from None

    def to_disk(self, path: Path) -> None:
        digest, component, options, format, answers = self.settings
        saved = {
            "version": RECORD_VERSION,
            "job": [digest, component, json.dumps(asdict(options)), format],
            "answers": asdict(answers),
            "source": self.source,
            "output": self.output,
            "replaces": self.replaces,
        }
        with Target(path, force=True, sweep=False).publish() as draft:
            draft.write_text(json.dumps(saved), "utf-8")
