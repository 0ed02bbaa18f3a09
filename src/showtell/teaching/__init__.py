"""Teaching: lessons, corrections, coaching and spoken names."""
