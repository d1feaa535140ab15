"""Templates, styles and scripts. Nothing here is built, and nothing is loaded from elsewhere."""
