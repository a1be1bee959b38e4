"""The one way in which results reach the disk: all together, and over no file of the user's."""

from snugfit.output.kinds import FileKind
from snugfit.output.transaction import Transaction

__all__ = ["FileKind", "Transaction"]
