"""Registered thinc builders, and the bridge between thinc and torch."""
