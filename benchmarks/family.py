"""Train and score the shipped configs of docs/networks.md, and write its table.

Run it from the project's folder: python -m benchmarks.family
"""

from pathlib import Path

from .config_runs import ConfigRun
from .report import write_table

PAGE = Path("docs/networks.md")
RUNS = [
    ConfigRun("textcat_perceptron", "trec"),
    ConfigRun("textcat_perceptron", "banking77"),
    ConfigRun("textcat_rnn", "sst2"),
    ConfigRun("textcat_rnn", "trec"),
    ConfigRun("textcat_transformer", "sst2"),
    ConfigRun("textcat_transformer", "banking77"),
    ConfigRun("tagger_charcnn", "ewt"),
]


def row(each: ConfigRun) -> list[str]:
    return [
        each.title,
        each.data,
        f"{100 * each.dev_accuracy():.1f}",
        f"{100 * each.test_accuracy():.1f}",
        f"{each.train()['seconds']:.0f}",
    ]


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    header = ["Config", "Set", "Dev", "Test", "CPU seconds"]
    write_table("family", header, map(row, RUNS), PAGE)


if __name__ == "__main__":
    main()
