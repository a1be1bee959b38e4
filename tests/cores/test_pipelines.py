"""Each timing rule, on the shortest code that shows it.

Instructions are as objdump prints them, and apart by `;`. One that starts with `'` has 16 bits,
and one that ends in `>` is a taken branch.
"""

from collections import Counter
from dataclasses import replace

import pytest

from snugfit.cores import core_named
from snugfit.cores.pipelines.instruction import InstructionKind as Kind
from snugfit.cores.pipelines.pipeline import Activity, CycleCounter
from snugfit.cores.pipelines.thumb import decode


def assemble(text):
    for line in text.split("; "):
        mnemonic, _, operands = line.strip("'>").partition(" ")
        instruction = decode(mnemonic, operands.strip(), 2 if line[0] == "'" else 4)
        yield replace(instruction, taken=line.endswith(">"))


RULES = {
    "cortex-m0plus": [
        (2, "'muls r0, r1; 'adds r0, #1"),
        (6, "'ldr r0, [r1, #0]; 'ldrb r2, [r1, r3]; 'strh r0, [r1, #0]"),
        (4, "'ldmia r0!, {r1, r2, r3}"),
        (1, "'bne.n 0x10"),
        (2, "'bne.n 0x10 >"),
        (3, "bl 0x10 >"),
    ],
    "cortex-m4": [
        (3, "sxtb16 r0, r1; smlad r2, r0, r3, r2; smlal r4, r5, r2, r2"),
        (4, "ldr r0, [r3]; ldr r1, [r3, #4]; ldrb r2, [r3, #8]"),
        (4, "ldr r0, [r3]; ldr r1, [r0]"),
        (4, "ldr r0, [r3], #4; ldr r1, [r3], #4"),
        (5, "ldr r0, [r3], #4; ldr r1, [r4], #4; ldr r2, [r3, #4]!; ldr r5, [r4], #4"),
        (7, "ldr r0, [r3]; ldrd r4, r5, [r3]; ldr r1, [r3]"),
        (3, "strd r4, r5, [r3]"),
        (9, "ldmia.w r0, {r1, r2, r3, r4}; 'push {r4, r5, lr}"),
        (5, "vpush {d8-d9}"),
        (1, "str r0, [r1, #4]"),
        (2, "str r0, [r1, r2]"),
        (4, "add r3, r3, #4; ldr r0, [r3]"),
        (3, "cmp r3, #4; ldr r0, [r3]"),
        (3, "bne.w 0x10 >"),
        (7, "sdiv r0, r1, r2"),
        (2, "'cmp r0, #1; 'it lt; 'movlt r0, #1"),
        (3, "cmp.w r0, #1; 'it lt; 'movlt r0, #1"),
        (2, "vmul.f32 s0, s1, s2; vadd.f32 s3, s1, s2"),
        (3, "vmul.f32 s0, s1, s2; vadd.f32 s3, s0, s2"),
        (17, "vfma.f32 s0, s1, s2; vsqrt.f32 s3, s1"),
    ],
    "cortex-m33": [
        (2, "ldr r0, [r3]; add r1, r1, #1"),
        (3, "ldr r0, [r3]; 'adds r0, #1"),
        (3, "sxtb16 r0, r1; smlad r2, r0, r3, r2"),
        (3, "smlad r2, r0, r3, r2; smlad r2, r1, r3, r2; smlabb r2, r1, r3, r2"),
        (3, "mul.w r2, r0, r3; add r1, r2, #1"),
        (6, "ldrd r4, r5, [r3]; ldmia.w r0, {r1, r2, r3, r6}"),
        (2, "bne.w 0x10 >"),
    ],
    "cortex-m7": [
        (1, "add r0, r0, #1; add r1, r1, #1"),
        (2, "add r0, r0, #1; add r1, r1, #1; add r2, r2, #1"),
        (2, "add r0, r0, #1; add r1, r0, #1"),
        (2, "mul.w r0, r1, r2; mul.w r3, r1, r2"),
        (2, "mul.w r0, r1, r2; str r3, [r1]"),
        (1, "mul.w r0, r1, r2; ldr r3, [r1]"),
        (1, "sxtb16 r0, r1; smlad r2, r4, r3, r2"),
        (2, "smlad r2, r4, r3, r2; sxtb16 r0, r1"),
        (1, "ldr r0, [r3]; ldr r1, [r3, #4]"),
        (3, "add r0, r0, #1; ldrd r4, r5, [r3]; add r1, r1, #1"),
        (2, "ldmia.w r0, {r1, r2, r3, r4}"),
        (2, "ldr r0, [r3]; add r1, r0, #1"),
        (3, "ldr r0, [r3]; mul.w r1, r0, r2"),
        (3, "ldrb r0, [r3]; add r1, r0, #1"),
        (4, "ldrsh r0, [r3]; mul.w r1, r0, r2"),
        (3, "mul.w r0, r1, r2; add r3, r0, #1"),
        (2, "smlad r2, r0, r3, r2; smlad r2, r1, r3, r2"),
        (4, "strb r0, [r3]; strb r1, [r3, #1]"),
        (1, "subs r0, r0, #1; bne.w 0x10 >"),
    ],
    "cortex-m55": [
        (5, "vmladava.s8 r0, q0, q1; vmladava.s8 r0, q0, q2; vmladava.s8 r2, q0, q3"),
        (4, "vldrb.u8 q0, [r1]; vmladava.s8 r0, q0, q1; vldrb.u8 q2, [r1]; vmladava.s8 r0, q2, q1"),
        (3, "vldrb.u8 q0, [r1]; vstrb.8 q1, [r2]"),
        (3, "vldrb.u8 q0, [r1]; ldr r3, [r2]"),
        (2, "vadd.i32 q0, q1, q2; vmul.i32 q3, q0, q0"),
        (3, "vadd.f32 q0, q1, q2; vmul.i32 q3, q1, q1"),
        (3, "vmul.i32 q0, q1, q2; vadd.i32 q3, q0, q0"),
        (3, "vrshl.s32 q0, q1, q2; vstrw.32 q0, [r0]"),
        (4, "vqmovnb.s32 q0, q1; vstrw.32 q0, [r0]"),
        (4, "vaddv.s32 r0, q1; add r0, r0, #1"),
        (9, "vldrb.u8 q0, [r1, q2]"),
        (3, "ldr r0, [r3]; add r1, r0, #1"),
        (3, "mul.w r0, r1, r2; add r3, r0, #1"),
        (1, "add r0, r0, #1; le lr, 0x10 >"),
        (3, "add r0, r0, #1; bne.w 0x10 >"),
        (1, "'adds r0, #1; 'movs r1, #0"),
        (2, "'adds r0, #1; 'movs r1, r0"),
    ],
}


@pytest.mark.parametrize(
    ("core", "cycles", "code"), [(core, *rule) for core, rules in RULES.items() for rule in rules]
)
def test_a_rule(core, cycles, code):
    *_, last = core_named(core).pipeline.issue(assemble(code))
    assert last == cycles


@pytest.mark.parametrize(
    ("code", "name", "kind", "results", "sources"),
    [
        ("bls.n 0x10", "b", Kind.BRANCH, "", ""),
        ("bics r0, r1", "bics", Kind.ALU, "r0", "r0 r1"),
        ("teq r0, r1", "teq", Kind.ALU, "", "r0 r1"),
        ("movs r0, r1", "movs", Kind.ALU, "r0", "r1"),
        ("mls r0, r1, r2, r3", "mls", Kind.MULTIPLY, "r0", "r1 r2"),
        ("smull r0, r1, r2, r3", "smull", Kind.MULTIPLY, "r0 r1", "r2 r3"),
        ("ldrhi r0, [sp, #4]", "ldr", Kind.LOAD, "r0", "r13"),
        ("strhle r0, [r1, r2, lsl #1]", "strh", Kind.STORE, "", "r1 r2 r0"),
        ("vldr d0, [r1]", "vldr", Kind.LOAD_PAIR, "d0", "r1"),
        ("vpop {s16-s18}", "vpop", Kind.LOAD_MULTIPLE, "s16 s17 s18", "r13"),
        ("vmls.f32 s0, s1, s2", "vmls", Kind.FLOAT_MULTIPLY_ADD, "s0", "s1 s2"),
        ("vmov r0, r1, d2", "vmov", Kind.FLOAT_MOVE, "r0 r1", "d2"),
        ("vldrbt.s16 q0, [r1], #8", "vldrbt", Kind.VECTOR_LOAD, "q0", "r1"),
        ("vqrdmulh.s32 q0, q1, q2", "vqrdmulh", Kind.VECTOR_MULTIPLY, "q0", "q1 q2"),
        ("vctp.8 r2", "vctp", Kind.VECTOR_INTEGER, "", "r2"),
    ],
)
def test_decoding(code, name, kind, results, sources):
    (found,) = assemble(code)
    assert (found.name, found.kind) == (name, kind)
    assert (" ".join(found.results), " ".join(found.sources)) == (results, sources)


def loop_cycles(core, **events):
    """A hundred turns, and a return."""
    text = "ldr r0, [r3]; ldr r1, [r4]; subs r2, r2, #1; bne.w 0x0; bx lr"
    code = {4 * index: each for index, each in enumerate(assemble(text))}
    turn, last = range(16), range(20)
    paths = Counter({(range(0), turn): 1, (turn, turn): 98, (turn, last): 1})
    activity = Activity(paths, **{name: Counter(counts) for name, counts in events.items()})
    return CycleCounter(core_named(core).pipeline, code).cycles(activity)


def test_a_branch_costs_more_only_where_it_is_taken():
    assert loop_cycles("cortex-m4") == 99 * 7 + 5 + 3


def test_a_loop_is_mispredicted_once():
    assert loop_cycles("cortex-m7") == 100 * 2 + 1 + 7


@pytest.mark.parametrize(
    ("core", "events", "penalty"),
    [
        ("cortex-m4", {"unaligned": {0: 10}}, 10),
        ("cortex-m7", {"unaligned": {0: 10}}, 35),
        ("cortex-m7", {"same_bank": {4: 30}}, 30),
        ("cortex-m7", {"same_bank": {0: 30}}, 0),  # that load is the older of its pair
        ("cortex-m4", {"same_bank": {4: 30}}, 0),
    ],
)
def test_what_depends_on_addresses(core, events, penalty):
    assert loop_cycles(core, **events) - loop_cycles(core) == penalty
