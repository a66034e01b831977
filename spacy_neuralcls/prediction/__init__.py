"""Answers for single texts: labels, explanations, suggestions and parses."""
