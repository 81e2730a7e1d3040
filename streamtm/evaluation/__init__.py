"""Scores for topics, and trials of models on a set of posts."""
