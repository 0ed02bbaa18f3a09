"""Labelling footage to train something else on, where a missed thing teaches the wrong lesson."""
