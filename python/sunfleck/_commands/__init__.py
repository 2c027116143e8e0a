"""Each module has `main(parser, arguments) -> int`, which returns the exit status."""
