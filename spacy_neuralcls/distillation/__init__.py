"""A teacher's accuracy in a small network: `neuralcls distill`."""
