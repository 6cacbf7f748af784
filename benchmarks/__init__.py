"""Commands that measure Songbridge. docs/benchmarks.md has their methods and results."""
