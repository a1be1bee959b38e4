"""Builds a library, runs it, measures it and compares every layer with references."""

from snugfit.verification.comparison import Mismatch
from snugfit.verification.inputs import Given
from snugfit.verification.judgement import verify
from snugfit.verification.result import Verification

__all__ = ["Given", "Mismatch", "Verification", "verify"]
