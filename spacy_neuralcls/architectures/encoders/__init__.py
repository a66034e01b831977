"""Encoders: from token vectors to token states and a text vector."""
