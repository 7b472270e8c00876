"""A small site with a few instructive faults, for `make run`."""
