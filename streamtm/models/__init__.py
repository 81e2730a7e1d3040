"""The samplers. `base` holds their contract, and `registry` their names."""
