"""What the models with a fixed number of topics have in common."""
