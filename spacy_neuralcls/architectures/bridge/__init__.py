"""Running and training torch modules inside thinc."""
