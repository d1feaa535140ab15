"""The CuPy back end. Only `runtime` imports CuPy, and only when it is first needed."""
