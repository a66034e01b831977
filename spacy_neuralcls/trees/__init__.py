"""Constituency trees: the type, its notations and its place on a Doc."""

from .brackets import BracketError, format_tree, parse_trees
from .drawing import draw
from .extensions import add_extensions
from .nltk_trees import from_nltk, to_nltk
from .parses import as_doc, get_parse, set_parse
from .spans import get_trees, set_trees
from .tree import Constituent, Tree

__all__ = [
    "BracketError",
    "Constituent",
    "Tree",
    "add_extensions",
    "as_doc",
    "draw",
    "format_tree",
    "from_nltk",
    "get_parse",
    "get_trees",
    "parse_trees",
    "set_parse",
    "set_trees",
    "to_nltk",
]
