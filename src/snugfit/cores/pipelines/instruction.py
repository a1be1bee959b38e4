"""What a pipeline needs to know of an instruction."""

from dataclasses import dataclass
from enum import Enum, auto


class InstructionKind(Enum):
    ALU = auto()
    DSP = auto()  # on bytes, halves or bit fields, or with saturation
    MULTIPLY = auto()
    DIVIDE = auto()
    IF_THEN = auto()
    BRANCH = auto()
    LOOP_END = auto()  # of a hardware loop

    LOAD = auto()  # of at most a word
    STORE = auto()
    LOAD_PAIR = auto()
    STORE_PAIR = auto()
    LOAD_MULTIPLE = auto()
    STORE_MULTIPLE = auto()

    FLOAT = auto()  # an addition, multiplication or conversion
    FLOAT_MOVE = auto()  # or a comparison, or a change of sign
    FLOAT_MULTIPLY_ADD = auto()
    FLOAT_DIVIDE = auto()  # or a square root

    VECTOR_LOAD = auto()
    VECTOR_STORE = auto()
    VECTOR_INTEGER = auto()
    VECTOR_ROUNDING = auto()  # or saturating, or widening
    VECTOR_NARROWING = auto()
    VECTOR_MULTIPLY = auto()  # or any arithmetic on floats


SEVERAL_WORDS = frozenset(
    {
        InstructionKind.LOAD_PAIR,
        InstructionKind.STORE_PAIR,
        InstructionKind.LOAD_MULTIPLE,
        InstructionKind.STORE_MULTIPLE,
    }
)
SCALAR_ACCESSES = SEVERAL_WORDS | {InstructionKind.LOAD, InstructionKind.STORE}


@dataclass(frozen=True, kw_only=True, slots=True)
class Instruction:
    """Registers go by their names. Condition flags are not tracked."""

    name: str  # without its condition and its types
    size: int  # bytes
    kind: InstructionKind
    results: tuple[str, ...] = ()  # other than a base that is written back
    sources: tuple[str, ...] = ()  # other than `accumulators`
    accumulators: tuple[str, ...] = ()  # that a product is added to
    shifts_operand: bool = False

    addressing: tuple[str, ...] = ()  # the sources that make an address, the base first
    writes_back: bool = False
    moved: int = 0  # bytes that a scalar load or store moves
    lanes: int = 0  # of a gather or scatter, each with its own address

    taken: bool = False  # the next instruction to run was not the next in memory

    @property
    def words(self) -> int:
        return -(-self.moved // 4)
