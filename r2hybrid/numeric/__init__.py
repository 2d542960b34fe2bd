"""Kernels, regression, and the evaluators that answer the questions of a search."""
