"""Classifiers. They take arrays or frames and know nothing of studies, files or plots."""
