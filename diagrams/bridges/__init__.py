"""Bridges to python-control and bdsim. Each of these is imported only when it is used."""
