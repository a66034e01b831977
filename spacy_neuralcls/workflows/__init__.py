"""What the commands do, as functions. Each module here is a stable import path."""
