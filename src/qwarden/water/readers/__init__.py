"""Users' logs, layers and networks, read into the model."""
