"""What the site does, apart from HTTP. Routes and pages only call these."""
