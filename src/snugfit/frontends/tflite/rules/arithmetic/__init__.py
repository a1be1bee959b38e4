"""Rules for operators that compute without weights."""

from snugfit.frontends.tflite.rules.arithmetic import binary, statistics, sums, unary

RULES = binary.RULES | statistics.RULES | sums.RULES | unary.RULES
