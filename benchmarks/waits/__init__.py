"""How long each feature keeps a user waiting, through each interface."""
