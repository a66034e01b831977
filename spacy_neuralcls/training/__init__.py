"""From labelled rows to a trained pipeline: `neuralcls train`."""
