"""Mistakes made on purpose in working kernels, to see that the checks report them."""
