"""The `neural_textcat` component."""
