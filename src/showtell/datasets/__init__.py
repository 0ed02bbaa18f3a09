"""Data sets: other tools' formats, in and out, and labelling footage."""
