"""Figures, verdicts and the record of a run. Nothing here computes a statistic."""
