"""From label cells to the targets of a task."""
