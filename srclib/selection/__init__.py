"""Transformers that choose markers by a test of each against the outcome."""

TITLES = {"rank": "rank", "cutoff": "cut-off", "hybrid": "hybrid"}
"""Each strategy's key in results.json, and its name in prose."""
