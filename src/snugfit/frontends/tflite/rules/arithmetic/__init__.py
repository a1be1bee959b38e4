"""Rules for operators that compute without weights."""

from snugfit.frontends.tflite.rules.arithmetic import binary, spectra, statistics, sums, unary

RULES = binary.RULES | spectra.RULES | statistics.RULES | sums.RULES | unary.RULES
