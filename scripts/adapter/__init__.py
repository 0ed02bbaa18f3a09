"""What `scripts.fit_adapter` trains, and the rendered pictures that it trains on."""
