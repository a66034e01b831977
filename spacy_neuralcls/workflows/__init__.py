"""What the commands do, as ordinary functions."""
