"""The elmscreen command."""
