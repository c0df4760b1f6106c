"""Holds the autograd package."""
