"""Carries the misfire command and its pytest plug-in. docs/pytest.md describes the plug-in."""
