"""Hugging Face models, as teachers and as a source of vectors."""
