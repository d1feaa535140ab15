"""What each figure shows, and its form on the screen. ``printing`` draws the same on paper.

Plotly's figures are plain dictionaries, which saves loading plotly.py; the tests validate them.
"""
