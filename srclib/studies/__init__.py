"""The steps from each cohort to its results."""
