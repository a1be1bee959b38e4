"""Reads Thumb instructions as GNU objdump prints them."""

import re
from functools import lru_cache

from snugfit.cores.pipelines.instruction import SCALAR_ACCESSES, Instruction
from snugfit.cores.pipelines.instruction import InstructionKind as Kind

OBJDUMP_FLAGS = ("-m", "armv8.1-m.main", "-M", "force-thumb,reg-names-raw")

_CONDITION = "(?:eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_HALVES = "(?:[bt][bt]|w[bt]|dx?)"
_LONG_SHIFT = "asrl|ls[lr]l|[su]q?r?sh[lr]l"

# The first pattern that matches the whole of a name decides.
_SCALAR = {
    Kind.BRANCH: "b|bl|bl?x|cbn?z|wls|wlstp",
    Kind.LOOP_END: "le|letp",
    Kind.IF_THEN: "it[te]*",
    Kind.LOAD_PAIR: "ldrd",
    Kind.STORE_PAIR: "strd",
    Kind.LOAD: "ldr(?:s?[bh])?|vldr|tb[bh]",
    Kind.STORE: "str[bh]?|vstr",
    Kind.LOAD_MULTIPLE: "v?ldm(?:ia|db)?|v?pop",
    Kind.STORE_MULTIPLE: "v?stm(?:ia|db)?|v?push",
    Kind.MULTIPLY: f"muls?|ml[as]|umaal|smm(?:ul|la|ls)r?|[su]m(?:u[las]|l[as])l?{_HALVES}?",
    Kind.DIVIDE: "[su]div",
    Kind.DSP: "[su]xta?b16|[su]xta[bh]|[su]sat(?:16)?|pkh(?:bt|tb)|[su]bfx|bf[ic]|sel|usada?8"
    "|qd?(?:add|sub)|(?:[su]h?|u?q)(?:(?:add|sub)(?:8|16)|asx|sax)|rev(?:16|sh)?|rbit",
    Kind.FLOAT_MULTIPLY_ADD: "vn?ml[as]|vfn?m[as]",
    Kind.FLOAT_DIVIDE: "vdiv|vsqrt",
    Kind.FLOAT: "vadd|vsub|vn?mul|vcvt[abmnprt]?|vrint[amnprxz]",
    Kind.FLOAT_MOVE: r"v\w+?",
    # The ends of the names that are written out only look like conditions.
    Kind.ALU: r"teq|dls|(?:mov|adc|sbc|bic|lsl)s|\w+?",
}
_VECTOR = {
    Kind.VECTOR_LOAD: "vld",
    Kind.VECTOR_STORE: "vst",
    Kind.VECTOR_MULTIPLY: r"v(?:q?r?d?m(?:ul|la|ls)|cvt|\w+\.f)",
    Kind.VECTOR_NARROWING: "vq?(?:mov|r?shr)u?n",
    Kind.VECTOR_ROUNDING: "v(?:q|rsh|movl|shll)",
    Kind.VECTOR_INTEGER: "v",
}
_STORES = {Kind.STORE, Kind.STORE_PAIR, Kind.STORE_MULTIPLE, Kind.VECTOR_STORE}
_COMPARISON = "cm[pn]|tst|teq|vcmpe?[te]?|vpt[te]*|vctp[te]?"
_TWO_RESULTS = rf"ldrd|umaal|[su]m(?:ul|l[as])l\w*|vr?ml[as]ldav\w*|vaddlv\w*|{_LONG_SHIFT}"
# Written with two operands, these take the first as a source too.
_BINARY = "(?:ad[cd]|sub|sbc|and|orr|eor|bic|[al]sr|lsl|ror|mul)s?|movt"


@lru_cache(maxsize=1 << 14)
def decode(mnemonic: str, operands: str, size: int) -> Instruction:
    """`operands` has no comment. An unknown instruction counts as the simplest of its sort."""
    name, kind = _classify(mnemonic, vector=bool(re.search(r"\bq\d", operands)))
    if kind in SCALAR_ACCESSES or kind in (Kind.VECTOR_LOAD, Kind.VECTOR_STORE):
        return _access(name, kind, mnemonic, operands, size)
    registers = _registers(operands)
    count = _result_count(name, kind, registers)
    results, sources = registers[:count], registers[count:]
    accumulators: tuple[str, ...] = ()
    if re.match(r"umaal|[su]ml[as]l|v(?:n?ml[as]|fn?m[as])$|v\w+v[a]", name):
        accumulators = results
    elif kind is Kind.MULTIPLY and len(sources) == 3:
        sources, accumulators = sources[:2], sources[2:]
    elif re.fullmatch(f"bf[ic]|{_LONG_SHIFT}", name) or (
        operands.count(",") == 1 and re.fullmatch(_BINARY, name)
    ):
        sources = registers
    return Instruction(
        name=name,
        size=size,
        kind=kind,
        results=results,
        sources=sources,
        accumulators=accumulators,
        shifts_operand=bool(re.search(r"\b(?:lsl|[al]sr|ror) ", operands)),
    )


@lru_cache(maxsize=1 << 10)
def _classify(mnemonic: str, *, vector: bool) -> tuple[str, Kind]:
    name = mnemonic.partition(".")[0]
    if vector or name.startswith("vctp"):
        kinds = (kind for kind, start in _VECTOR.items() if re.match(start, mnemonic))
        return name, next(kinds, Kind.VECTOR_INTEGER)
    for kind, pattern in _SCALAR.items():
        if found := re.fullmatch(f"({pattern}){_CONDITION}", name):
            return found[1], kind
    return name, Kind.ALU


def _result_count(name: str, kind: Kind, registers: tuple[str, ...]) -> int:
    if kind in (Kind.BRANCH, Kind.LOOP_END) or re.fullmatch(f"{_COMPARISON}|v?msr", name):
        return 0
    moves_two_out = name == "vmov" and len(registers) > 2 and registers[0].startswith("r")
    return 2 if moves_two_out or re.fullmatch(_TWO_RESULTS, name) else 1


def _access(name: str, kind: Kind, mnemonic: str, operands: str, size: int) -> Instruction:
    if kind in (Kind.LOAD_MULTIPLE, Kind.STORE_MULTIPLE):
        address, _, listed = operands.partition("{")
        writes_back = "!" in address or not address
        addressing = _registers(address) or ("r13",)
    else:
        listed, _, address = operands.partition("[")
        writes_back = "!" in address or "]," in address
        addressing = _registers(address)
    data = _registers(listed)
    moved = sum(8 if register.startswith("d") else 4 for register in data)
    if kind in (Kind.LOAD, Kind.STORE):
        moved = {"b": 1, "h": 2}.get(name[-1], moved)
        if moved == 8:
            kind = Kind.LOAD_PAIR if kind is Kind.LOAD else Kind.STORE_PAIR
    scattered = any(register.startswith("q") for register in addressing)
    element = re.search(r"\d+$", mnemonic)
    return Instruction(
        name=name,
        size=size,
        kind=kind,
        results=() if kind in _STORES else data,
        sources=addressing + data if kind in _STORES else addressing,
        addressing=addressing,
        writes_back=writes_back,
        moved=moved if kind in SCALAR_ACCESSES else 0,
        lanes=128 // int(element[0]) if scattered and element else 0,
    )


def _registers(text: str) -> tuple[str, ...]:
    """With ranges, such as s16-s19, written out."""
    text = re.sub(r"\b(sp|lr|pc)\b", lambda m: f"r{13 + ('sp', 'lr', 'pc').index(m[0])}", text)
    return tuple(
        f"{bank}{number}"
        for bank, first, last in re.findall(r"\b([rsdq])(\d\d?)(?:-\1(\d\d?))?\b", text)
        for number in range(int(first), int(last or first) + 1)
    )
