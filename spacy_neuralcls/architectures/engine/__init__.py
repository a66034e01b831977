"""Compiling a trained network for the engine in `runtime`."""
