"""Ways to turn stored views into a detector."""
