"""spaCy's tokenization in Python, for when the engine is not compiled.

Two limits keep its time linear, where spaCy's grows with the square of a chunk's
length. `native/affixes.c` has the same.
"""

import functools
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from .rules import Rules, patterns_of

# An affix is sought among this many characters, or more if it fills half of them.
AFFIX_WINDOW = 64
# Nothing longer is tried as a URL or a whole token.
MAX_MATCHED_CHARS = 2048
REMEMBERED_CHUNKS, MAX_REMEMBERED_CHARS = 2**16, 64

# The one space that may follow a word belongs to no chunk.
_CHUNK = re.compile(r"(\S+) ?|(\s+)")

Spans = list[tuple[int, int]]


class Tokenizer:
    def __init__(self, rules: Rules) -> None:
        self._patterns, self._specials = patterns_of(rules), rules.specials
        self._longest_special = max(map(len, rules.specials), default=0)
        self._recall = functools.lru_cache(REMEMBERED_CHUNKS)(self._split_chunk)
        # What the affixes alone make of each special case.
        self._phrases = {
            tuple(text[start:end] for start, end in self._split(text, specials=False))
            for text in rules.specials
            if not rules.faster_heuristics or self._may_be_split(text)
        }
        self._beginnings = {p[:i] for p in self._phrases for i in range(1, len(p) + 1)}

    def spans(self, text: str) -> Spans:
        """The start and end of each token."""
        return self._merge_phrases(text, self._split(text, specials=True))

    def _split(self, text: str, *, specials: bool) -> Spans:
        spans: Spans = []
        for match in _CHUNK.finditer(text):
            chunk = match[1] or match[2]
            is_short = len(chunk) <= MAX_REMEMBERED_CHARS
            lengths = (self._recall if is_short else self._split_chunk)(chunk, specials)
            spans += pairwise(accumulate(lengths, initial=match.start()))
        return spans

    def _split_chunk(self, chunk: str, specials: bool) -> list[int]:
        def special(start: int, end: int) -> list[int] | None:
            may_be_one = specials and end - start <= self._longest_special
            return self._specials.get(chunk[start:end]) if may_be_one else None

        prefixes, suffixes = [], []
        start, end = 0, len(chunk)
        while start < end and not special(start, end):
            prefix = self._affix("prefix", chunk, start, end)
            suffix = self._affix("suffix", chunk, start + prefix, end)
            if not (prefix or suffix) or self._matches("token", chunk, start, end):
                break
            if prefix and special(start + prefix, end):
                suffix = 0
            elif suffix and special(start, end - suffix):
                prefix = 0
            prefixes.append(prefix)
            suffixes.append(suffix)
            start, end = start + prefix, end - suffix
        core = special(start, end) or self._split_infixes(chunk[start:end])
        return [length for length in (*prefixes, *core, *reversed(suffixes)) if length]

    def _affix(self, name: str, text: str, start: int, end: int) -> int:
        window = AFFIX_WINDOW
        while True:
            seen = min(end - start, window)
            first = end - seen if name == "suffix" else start
            found = self._find(name, text[first : first + seen])
            size = found[0][1] - found[0][0] if found else 0
            if seen == end - start or size <= window // 2:
                return size
            window *= 2

    def _split_infixes(self, text: str) -> list[int]:
        cuts = [cut for span in self._find("infix", text) if span[0] for cut in span]
        names = ("token", "url")
        if cuts and any(self._matches(name, text, 0, len(text)) for name in names):
            cuts = []
        return [end - start for start, end in pairwise([0, *cuts, len(text)])]

    def _matches(self, name: str, text: str, start: int, end: int) -> bool:
        return end - start <= MAX_MATCHED_CHARS and any(
            self._find(name, text[start:end])
        )

    def _find(self, name: str, text: str) -> Spans:
        return self._patterns[name].find(text) if name in self._patterns else []

    def _may_be_split(self, text: str) -> bool:
        affixes = (
            self._affix(name, text, 0, len(text)) for name in ("prefix", "suffix")
        )
        return " " in text or any(affixes) or any(self._find("infix", text))

    def _merge_phrases(self, text: str, spans: Spans) -> Spans:
        """Restore the special cases that the affixes or a space have cut up."""
        found = self._find_phrases([text[start:end] for start, end in spans])
        seen: set[int] = set()
        ends = {}
        for first, end in sorted(found, key=lambda span: (span[0] - span[1], span[0])):
            if first not in seen and end - 1 not in seen:
                ends[first] = end
            seen.update(range(first, end))
        merged: Spans = []
        done = 0
        for first, end in sorted(ends.items()):
            start = spans[first][0]
            if lengths := self._specials.get(text[start : spans[end - 1][1]]):
                merged += spans[done:first]
                merged += pairwise(accumulate(lengths, initial=start))
                done = end
        return merged + spans[done:]

    def _find_phrases(self, words: list[str]) -> Iterator[tuple[int, int]]:
        for first in range(len(words)):
            for end in range(first + 1, len(words) + 1):
                if (phrase := tuple(words[first:end])) not in self._beginnings:
                    break
                if phrase in self._phrases:
                    yield first, end
