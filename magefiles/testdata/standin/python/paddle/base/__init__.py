"""Holds libpaddle.so."""
