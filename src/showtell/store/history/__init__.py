"""What was seen, and when. It is no evidence, so no write to it raises the memory's revision."""
