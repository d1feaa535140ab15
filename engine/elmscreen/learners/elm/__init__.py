"""The extreme learning machine: a random hidden layer and a solved readout."""
