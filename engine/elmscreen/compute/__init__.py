"""Kernels, devices, random streams and units of work. Nothing here knows a method."""
