"""Runs operators on a CPU. Each operation's folder holds its Python and its C."""
