"""Write, run, check and time tile-accelerator kernels on an ordinary computer."""
