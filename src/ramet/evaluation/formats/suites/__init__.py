"""The formats of benchmark suites, one module for each tool. docs/evaluators.md describes them."""
