"""Embeddings: from tokens to vectors."""
