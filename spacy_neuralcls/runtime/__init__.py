"""The engine, from raw text to decisions, and its file. It needs only numpy."""
