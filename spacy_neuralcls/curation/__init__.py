"""After the first model: wrong labels, what to label next, and what changed."""
