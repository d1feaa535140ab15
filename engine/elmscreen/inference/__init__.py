"""Tests of what differs: features, components, networks, regions and pairs."""
