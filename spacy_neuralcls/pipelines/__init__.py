"""Loading and saving trained pipelines, and what they record."""
