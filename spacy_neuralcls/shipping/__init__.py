"""Making a trained model small: `neuralcls export` and `neuralcls shrink`."""
