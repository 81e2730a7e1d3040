"""How kernels are compiled, and the array structures that they share."""
