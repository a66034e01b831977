"""Predictions for files and folders: `neuralcls predict`."""
