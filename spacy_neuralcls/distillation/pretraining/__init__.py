"""Pretraining a base: the narrow network learns a sentence encoder's embeddings."""
