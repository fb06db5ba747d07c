"""Transformers that choose markers by a test of each against the outcome."""
