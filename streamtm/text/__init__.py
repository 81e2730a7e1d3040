"""Texts to words, and words to rows of the count tables."""
