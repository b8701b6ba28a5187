"""Measures byheart beside other memory servers. Run `python -m benchmarks --help`."""
