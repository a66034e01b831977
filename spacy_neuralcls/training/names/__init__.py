"""Training rows from the labels' names, for labels that have few rows or none."""
