"""Talking to robots and homes. Each needs its own extra."""
