"""The part of `verify` that runs in the Python under test."""
