"""Measurements. Times are ratios to a peer or to a baseline in the same run."""
