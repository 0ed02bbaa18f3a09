"""Finding: in pictures, in key frames with tracks between them, and over time as events."""
