"""Learning from an export that a person has mended in a labelling tool."""
