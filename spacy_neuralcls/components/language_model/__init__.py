"""The `neural_lm` component."""
