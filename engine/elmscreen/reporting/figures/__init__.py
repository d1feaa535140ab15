"""Plotly figures, for the pages and the stand-alone report alike.

They are plain dictionaries, which saves loading plotly.py; the tests validate them against it.
"""
