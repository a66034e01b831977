"""Which names are the same label, and the labels that a user renames or drops."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ...messages import InputError, Report, listed, option
from ..options import NO_OPTIONS, ReadOptions, rename_option, rename_pairs

MAX_REPORTED_SPELLINGS = 20
# Each level of a joined label may be a number.
_ZERO_DECIMALS = re.compile(r"(?:^|(?<=/))(-?[0-9]+)\.0+(?=/|$)")


def fold(name: str) -> str:
    """Fold a name's case, Unicode form and spacing, to compare it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def fold_number(name: str) -> str:
    """Fold a name, and 1.0 to 1, as a column of numbers becomes floats in pandas."""
    return _ZERO_DECIMALS.sub(r"\1", fold(name))


def choose_spellings(
    files: Sequence[Sequence[str]], known: Sequence[str], report: Report
) -> dict[str, str]:
    """Map labels that differ in case, width or spacing to the known or commonest.

    `files` has each file's labels. 1 and 1.0 are one label too, unless the known
    labels have both or, where they have neither, one file has.
    """
    apart = {number for names in files for number in _written_twice(names)}
    apart = (apart - set(map(fold_number, known))) | _written_twice(known)

    def key(name: str) -> str:
        number = fold_number(name)
        return fold(name) if number in apart else number

    preferred = {key(name): name for name in known}
    exact = set(known)
    counts = Counter(name for names in files for name in names)
    spelling = {
        name: name if name in exact else preferred.setdefault(key(name), name)
        for name, _ in counts.most_common()
    }
    changed = [name for name in spelling if spelling[name] != name]
    for name in changed[:MAX_REPORTED_SPELLINGS]:
        report(f"Read the label {listed([name])} as {listed([spelling[name]])}.")
    if rest := changed[MAX_REPORTED_SPELLINGS:]:
        report(f"Respelt {len(rest):,} more label(s) likewise: {listed(rest)}.")
    return spelling


def _written_twice(names: Iterable[str]) -> set[str]:
    forms = Counter(map(fold_number, {fold(name) for name in set(names)}))
    return {number for number, count in forms.items() if count > 1}


class LabelEdits:
    """Renames and drops: first those of training, then those that were asked for."""

    def __init__(self, path: Path, asked: ReadOptions, remembered: ReadOptions) -> None:
        self._path = path
        own, earlier = _edits(path, asked), _edits(path, remembered)
        self._unchecked = [old for old in own if old not in earlier]
        folded = {fold(old): new for old, new in own.items()}
        self.edits: dict[str, str | None] = {
            old: new if new is None else folded.get(fold(new), new)
            for old, new in earlier.items()
            if fold(old) not in folded
        } | own

    def resolve(
        self, names: Collection[str], *, strict: bool, report: Report
    ) -> dict[str, str | None]:
        """Map each of `names` that is edited to its new name. `None` means dropped.

        An edit that matches no name is an error if `strict`, and else a warning.
        """
        by_number = defaultdict(list)
        for name in sorted(names):
            by_number[fold_number(name)].append(name)
        result: dict[str, str | None] = {}
        for old, new in self.edits.items():
            alike = by_number[fold_number(old)]
            matches = [name for name in alike if fold(name) == fold(old)] or alike
            if not matches and old in self._unchecked:
                cause = (
                    f"there is no label {listed([old])} to rename or drop among "
                    f"{listed(sorted(names), 20)}."
                )
                if strict:
                    raise InputError(self._path, cause)
                report(f"Warning: {cause}")
            if matches and new is None:
                report(f"Dropped the label {listed(matches)}.")
            elif new is not None and (others := [m for m in matches if m != new]):
                report(f"Renamed the label {listed(others)} to {listed([new])}.")
            result |= dict.fromkeys(matches, new)
        return result

    @property
    def renames(self) -> tuple[tuple[str, str], ...]:
        return tuple((old, new) for old, new in self.edits.items() if new is not None)

    @property
    def drops(self) -> tuple[str, ...]:
        return tuple(old for old, new in self.edits.items() if new is None)


def _edits(path: Path, options: ReadOptions) -> dict[str, str | None]:
    pairs: list[tuple[str, str | None]] = [
        *(
            (old.strip(), new.strip())
            for old, new in rename_pairs(options.rename_labels)
        ),
        *((old.strip(), None) for old in options.drop_labels),
    ]
    targets: dict[str, str | None] = {}
    for old, new in pairs:
        if "" in (old, new):
            both = f"{rename_option('OLD', 'NEW')} and {option('drop_labels', 'NAME')}"
            raise InputError(path, f"{both} take no empty name.")
        if targets.setdefault(fold(old), new) != new:
            cause = f"the label {listed([old])} is renamed or dropped twice."
            raise InputError(path, cause)
    for old, new in pairs:
        # A later file may hold either the old names or the new, so they must differ.
        if new is not None and targets.get(fold(new), new) != new:
            raise InputError(
                path,
                f"{listed([old])} is renamed to {listed([new])}, which is itself "
                "renamed or dropped. Give each label its final name.",
            )
    return dict(pairs)


NO_EDITS = LabelEdits(Path(), NO_OPTIONS, NO_OPTIONS)
