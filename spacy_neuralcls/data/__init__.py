"""Users' files in, Docs out."""
