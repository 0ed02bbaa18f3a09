"""XMP sidecars: our tags, among all that other programs keep there."""
