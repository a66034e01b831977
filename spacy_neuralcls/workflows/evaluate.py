from ..evaluation.evaluate import evaluate, evaluate_dataset
from ..evaluation.metrics import Evaluation, Headline
from ..evaluation.parser import ParserEvaluation
from ..evaluation.summary import summarise

__all__ = [
    "Evaluation",
    "Headline",
    "ParserEvaluation",
    "evaluate",
    "evaluate_dataset",
    "summarise",
]
