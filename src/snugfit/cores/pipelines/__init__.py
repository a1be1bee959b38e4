"""Models of the cycles that a core takes for the instructions that it ran.

The rules are from Arm's manuals, LLVM's and SLOTHY's scheduling models, and the measurements on
chips in jnk0le/random. Where they give a range, the middle is taken. Nothing is fitted.
"""
