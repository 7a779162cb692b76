"""Internals, which may change in any release."""
