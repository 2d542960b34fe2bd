"""Metrics, comparisons, plots and the HTML report."""
