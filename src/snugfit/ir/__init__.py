"""The two representations: `Graph` says what to compute, `Program` how it touches memory."""
