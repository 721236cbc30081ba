"""Sightword beside what a user would pick instead, on the same files and cores, in one run."""
