"""What the tests and the benchmarks share: stand-ins, generated footage and local servers."""
