"""The screening methods. Each is one `base.Method`."""
