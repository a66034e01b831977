"""The averaged perceptron."""
