"""Loading, saving and exporting trained models, and what they record."""
