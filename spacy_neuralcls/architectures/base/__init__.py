"""The pretrained base: its file, the English one that ships, and starting from it."""
