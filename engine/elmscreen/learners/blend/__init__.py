"""The headline model: kernel ELMs, blended by validation within the training subjects."""
