"""Constituency trees: the type, its bracket notation and its place on a Doc."""

from .brackets import BracketError, format_tree, parse_trees
from .spans import get_trees, set_trees
from .tree import Constituent, Tree

__all__ = [
    "BracketError",
    "Constituent",
    "Tree",
    "format_tree",
    "get_trees",
    "parse_trees",
    "set_trees",
]
