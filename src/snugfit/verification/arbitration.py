"""Choosing the outside reference for each layer, since every runtime gets some operators wrong.

A layer goes to the best runtime that is not known to miscompute it. If that one refuses or differs
from the unoptimized build, the next is asked. So an element passes only if some runtime, on the
same inputs, agrees with it, or if the format leaves it undefined. A runtime that we match bit for
bit is overruled only if it is itself further than rounding from the next: an error of one step
still fails.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress, product, takewhile

import numpy as np

from snugfit.errors import InputError, first_few
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Custom, Recurrent, Svdf
from snugfit.ir.tensor import Array, Tensor
from snugfit.planned import PlannedModel
from snugfit.tflm.faults import tflm_faults
from snugfit.verification.comparison import Reference, agreement, discrepancy
from snugfit.verification.exemptions import (
    UNDEFINED,
    tied_classes,
    undefined_results,
    within_rounding,
)
from snugfit.verification.layers import HALTED, Key, key_of, layers_of, with_halts
from snugfit.verification.references import (
    ALTERNATIVE,
    LITERT,
    TFLM,
    XNNPACK,
    RefusedError,
    Runtime,
    runtimes_for,
)

MOST_LISTED = 3

Runs = Sequence[Mapping[Key, Array]]


class UntimelyError(Exception):
    """A runtime halts early in other runs than ours. Completes "the unoptimized build ..."."""


@dataclass(eq=False)
class _Layer:
    tensor: Tensor
    operators: list[Operator]  # from the layers before it, without those in subgraphs
    reasons: dict[str, str] = field(default_factory=dict)  # by the runtime that was passed over
    differing: list[Reference] = field(default_factory=list)  # from the unoptimized build
    settled: bool = False
    reference: Reference | None = None

    @property
    def key(self) -> Key:
        return key_of(self.tensor)

    @property
    def producer(self) -> Operator | None:
        return self.operators[0] if self.operators else None

    @cached_property
    def all_operators(self) -> list[Operator]:
        return list(Graph((), (), tuple(self.operators)).walk())

    @property
    def customs(self) -> list[str]:
        operations = (operator.operation for operator in self.all_operators)
        return [each.name for each in operations if isinstance(each, Custom)]

    @property
    def kind(self) -> tuple[object, ...]:
        """A runtime that lacks one layer probably lacks all of its kind."""
        return self.producer and self.producer.source.type, self.tensor.dtype

    def must_agree_with(self, reference: Reference) -> bool:
        """Another rounding piles up within a subgraph or a state, where no cut reaches."""
        quantized = [op for op in self.all_operators if op.outputs and op.outputs[0].quantization]
        stateful = Recurrent if reference.real_values else Recurrent | Svdf
        return not reference.rounds_differently or (
            set(quantized) <= set(self.operators)
            and len({operator.origin or operator.source for operator in quantized}) <= 1
            and not any(isinstance(operator.operation, stateful) for operator in quantized)
        )

    def __str__(self) -> str:
        return str(self.producer.source) if self.producer else self.tensor.describe()


def consult(
    model: PlannedModel, inputs: Sequence[Sequence[Array]], ours: Runs
) -> tuple[tuple[Reference, ...], tuple[str, ...]]:
    """The references, each with the layers held to it, and why wherever that is not the best one.

    For each run, `inputs` has an array for each of the file's inputs, and `ours` layers.
    No layer is compared in a run that halts, which shows in the state that it leaves to the next.
    """
    runtimes = runtimes_for(model)
    layers = list(_layers(model.graph, runtimes[0]))
    ordinary = [layer for layer in layers if not layer.customs]
    arbiter = _Arbiter(model, inputs, ours)
    arbiter.settle(ordinary, runtimes)
    if ordinary == layers and not arbiter.references:
        reasons = "\n".join(dict.fromkeys(arbiter.refusals))
        raise InputError(f"no reference can run {str(model.path)!r}; {ALTERNATIVE}.\n{reasons}")
    arbiter.settle([layer for layer in layers if layer.customs], (TFLM, XNNPACK))

    references = tuple(
        replace(reference, runs=with_halts(reference.only(keys).runs, arbiter.halts))
        for reference in arbiter.references
        if (keys := {layer.key for layer in layers if layer.reference is reference})
    )
    remarks = (remark for reference in references for remark in reference.remarks)
    return references, (*dict.fromkeys(remarks), *_explanations(layers))


def fails_too(model: PlannedModel, inputs: Sequence[Sequence[Array]]) -> Runtime | None:
    """The first runtime that takes the model, if it fails on these consecutive runs' inputs."""
    # TFLite Micro goes last: it checks few values, and finds that it lacks a type only in a run.
    for runtime in sorted(runtimes_for(model), key=lambda each: each is TFLM):
        if runtime.installed and not runtime.real_values:
            try:
                runtime.run(model, inputs, [{}] * len(inputs))
            except RefusedError as refusal:
                if refusal.in_a_run:
                    return runtime
            else:
                break
    return None


def _layers(graph: Graph, runtime: Runtime) -> Iterator[_Layer]:
    for tensor in layers_of(graph).values():
        if runtime.label(tensor) is None and tensor not in graph.outputs:
            continue
        operators: dict[Operator, None] = {}
        waiting = [tensor]
        while waiting:
            producer = graph.producers.get(waiting.pop())
            if producer and producer not in operators:
                operators[producer] = None
                waiting += (each for each in producer.inputs if runtime.label(each) is None)
        yield _Layer(tensor, list(operators))


class _Arbiter:
    """Asks runtimes about layers of one model. It keeps only the runs that give a result."""

    def __init__(self, model: PlannedModel, inputs: Sequence[Sequence[Array]], ours: Runs) -> None:
        self.references: list[Reference] = []
        self.refusals: list[str] = []
        self.halts = [HALTED in run for run in ours]
        self._model, self._series = model, (inputs, ours)
        whole = [not halts for halts in self.halts]
        self._inputs, self._ours = list(compress(inputs, whole)), list(compress(ours, whole))
        self._faults = tflm_faults(model.imported)

    def settle(self, layers: Sequence[_Layer], runtimes: Sequence[Runtime]) -> None:
        kinds = defaultdict(list)
        for layer in layers:
            kinds[layer.kind].append(layer)
        questions = set()
        # A runtime that has refused all the layers together may take some of those that are left.
        for group, runtime in product((layers, *kinds.values()), runtimes):
            asked = tuple(layer for layer in group if self._may_ask(runtime, layer))
            if asked and (runtime, asked) not in questions:
                questions.add((runtime, asked))
                self._ask(runtime, asked)
        for layer in layers:
            if not layer.settled:
                # Where no runtime agrees, the comparison that follows will fail.
                layer.reference = next(filter(layer.must_agree_with, layer.differing), None)
                if layer.reference:
                    layer.reasons.clear()

    def _may_ask(self, runtime: Runtime, layer: _Layer) -> bool:
        if layer.settled or any(each.name == runtime.name for each in layer.differing):
            return False
        if runtime is TFLM:
            faults = [self._faults.get(operator.source) for operator in layer.all_operators]
            if any(faults):
                clauses = dict.fromkeys(filter(None, faults))
                layer.reasons[TFLM.name] = f"{TFLM.name} {' and '.join(clauses)}"
            return not any(faults)
        if runtime is LITERT:
            # With mostly the same integer kernels, it would vouch for the same faults.
            faulty = layer.producer and layer.producer.source in self._faults
            return not (faulty or any(each.name == TFLM.name for each in layer.differing))
        return True

    def _ask(self, runtime: Runtime, layers: Sequence[_Layer]) -> None:
        refusal = f"{runtime.name} is not installed"
        if runtime.installed:
            try:
                keys = {layer.key for layer in layers}
                reference = self._results(runtime.run(self._model, *self._series, keys))
            except RefusedError as error:
                refusal = f"{runtime.name} cannot run it ({error})"
            else:
                self.references.append(reference)
                for layer in layers:
                    self._compare(layer, reference)
                return
        self.refusals.append(refusal)
        for layer in layers:
            layer.reasons[runtime.name] = refusal

    def _results(self, reference: Reference) -> Reference:
        """Without the runs that halt, which must be the same as ours."""
        for number, (halts, run) in enumerate(zip(self.halts, reference.runs, strict=True), 1):
            if halts != (HALTED in run):
                deeds = "returns early", "gives a result"
                ours, theirs = deeds if halts else deeds[::-1]
                raise UntimelyError(f"{ours} on run {number}, where {reference.name} {theirs}")
        return replace(reference, runs=tuple(run for run in reference.runs if HALTED not in run))

    def _compare(self, layer: _Layer, reference: Reference) -> None:
        if layer.key not in reference.runs[0]:
            # It is not in the file, and is checked through the layer after it.
            layer.settled = not layer.differing
            return
        stored = layer.key in self._ours[0]
        difference = discrepancy(layer.tensor, self._ours, reference) if stored else None
        if difference and reference.rounds_differently:
            remainder = self._remainder(layer, reference)
            if not discrepancy(layer.tensor, self._ours, remainder):
                self.references.append(remainder)
                reference, difference = remainder, None
        if difference:
            layer.differing.append(reference)
            cause = "" if layer.must_agree_with(reference) else ", as it may within one operator"
            layer.reasons[reference.name] = f"{reference.name} {difference}{cause}"
        elif not any(_stands(each, layer, reference) for each in layer.differing):
            layer.settled, layer.reference = True, reference
            # Only the better runtimes' reasons still matter.
            better = takewhile(lambda each: each[0] != reference.name, layer.reasons.items())
            layer.reasons = dict(better)

    def _remainder(self, layer: _Layer, reference: Reference) -> Reference:
        """For this layer, with our own values where it has no say.

        That is where an earlier runtime agrees with us, as one with a table does in all but its
        steepest part, where the result is undefined, and where rounding explains the difference.
        """
        runs, remarks = [], []
        for run, (ours, theirs) in enumerate(zip(self._ours, reference.runs, strict=True)):
            own, other = ours[layer.key].ravel(), theirs[layer.key].ravel()
            if own.size != other.size:
                return reference
            exempt, value_of = np.zeros(own.size, bool), partial(self._value, run)
            if layer.producer:
                exempt |= undefined_results(layer.producer, value_of)
            if exempt.any():
                remarks.append(
                    f"Compared {layer} against the unoptimized build alone where it is given "
                    f"{UNDEFINED}, since that result is undefined."
                )
            if layer.producer and reference.real_values:
                exempt |= within_rounding(layer.producer, value_of, own, other)
                exempt |= tied_classes(layer.producer, layer.tensor, value_of, own, other)
            for earlier in layer.differing:
                exempt |= agreement(layer.tensor, own, earlier, run)
            runs.append({layer.key: np.where(exempt, own, other)})
        return replace(reference, runs=tuple(runs), remarks=(*reference.remarks, *remarks))

    def _value(self, run: int, tensor: Tensor) -> Array | None:
        given = dict(zip(self._model.graph.inputs, self._inputs[run], strict=True))
        return given.get(tensor, self._ours[run].get(key_of(tensor), tensor.data))


def _stands(earlier: Reference, layer: _Layer, other: Reference) -> bool:
    """Whether we owe a runtime its very bits, since it is right to within rounding."""
    exact = not earlier.rounds_differently and layer.tensor.dtype.numpy.kind in "iu"
    return exact and not discrepancy(layer.tensor, earlier.runs, other)


def _explanations(layers: Sequence[_Layer]) -> Iterator[str]:
    compared = [layer for layer in layers if layer.reference or not layer.settled]
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for layer in compared:
        name = layer.reference.name if layer.reference else "the unoptimized build alone"
        reasons = "; ".join(layer.reasons.values())
        if layer.customs and not layer.reference:
            reasons = f"no reference knows the custom operator {layer.customs[0]!r}"
        if reasons:
            groups[name, reasons].append(str(layer))
    for (name, reasons), members in groups.items():
        subject = (
            "the model" if len(members) == len(compared) > 1 else first_few(members, MOST_LISTED)
        )
        yield f"Compared {subject} against {name}, since {reasons}."
