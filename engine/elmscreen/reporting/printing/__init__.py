"""Figures for print, by matplotlib. Import this only to draw one: it takes seconds to load."""
