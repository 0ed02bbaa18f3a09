"""The photo index: a cache in a file of its own, beside the memory."""
