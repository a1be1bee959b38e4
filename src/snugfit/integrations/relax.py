"""A pass for TVM's Relax that puts a function's static tensors at offsets in one storage.

Relax has no loops, so a function's calls can be numbered in the order of the text, one branch
after the other. An allocation then lives until the last call that is given any alias of it. It
*escapes* if it may reach code that the pass cannot see: the caller, another Relax function, a
closure or an opaque packed function. Then its life has no known end, and it shares nothing.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from snugfit import solver
from snugfit.errors import MissingToolError

try:
    import tvm
    from tvm import relax
except ModuleNotFoundError as error:
    raise MissingToolError(
        f"the Relax pass needs apache-tvm ({error}); install it with: pip install 'snugfit[tvm]'"
    ) from error

__all__ = ["pipeline", "plan_memory"]

# Kernels want a pointer with no offset. TVM's runtime adds the offset to the pointer only on these
# devices and at this alignment; otherwise it silently makes a copy.
_ADDRESSED_DEVICES = (tvm.cpu().dlpack_device_type(), tvm.cuda().dlpack_device_type())
_ALIGNMENT = 64
_HOST = -1

_ALLOCATE = "relax.builtin.alloc_tensor"
# Operators that keep no argument. The result of the first kind may be an alias of one.
_ALIASING = {
    "relax.memory.ensure_zero_offset",
    "relax.memory.view",
    "relax.reshape",
    "relax.vm.call_tir_dyn",
}
_READING = {
    "relax.assert_op",
    "relax.print",
    "relax.shape_of",
    "relax.tensor_to_shape",
    "relax.to_vdevice",
}


def plan_memory(
    algorithm: str | solver.Algorithm = "search", *, time_limit: float | None = None
) -> tvm.transform.Pass:
    """The pass. Run it after `CallTIRRewrite` and before `StaticPlanBlockMemory`.

    The arguments are those of `snugfit.solver.solve`; the time limit is for each storage.
    """
    if isinstance(algorithm, str):
        solver.find_algorithm(algorithm)  # so that a wrong name fails here, and not inside TVM

    def run(module: tvm.IRModule, _context: tvm.transform.PassContext) -> tvm.IRModule:
        planner = _Planner(module, algorithm, time_limit)
        planned = module.clone()
        for name, function in module.functions_items():
            if isinstance(function, relax.Function):
                planned[name] = planner.plan(function)
        return relax.transform.Normalize()(planned)

    return tvm.transform.module_pass(run, opt_level=0, name="SnugfitPlanMemory")


def pipeline(
    target: tvm.target.Target | str | None = None,
    *,
    algorithm: str | solver.Algorithm = "search",
    time_limit: float | None = None,
) -> tvm.transform.Pass:
    """One of TVM's own pipelines with the pass in its place, to give as `relax_pipeline`.

    Without a target it is the pipeline that `tvm.compile` uses by default. With one, it is
    `relax.get_default_pipeline(target)`, which also fuses operators.
    """
    planning = [
        relax.transform.RewriteDataflowReshape(),
        relax.transform.ToNonDataflow(),
        relax.transform.RemovePurityChecking(),
        relax.transform.CallTIRRewrite(),
        plan_memory(algorithm, time_limit=time_limit),
    ]

    def run(module: tvm.IRModule, _context: tvm.transform.PassContext) -> tvm.IRModule:
        chosen = tvm.target.Target(target) if target else tvm.target.Target.current()
        if target or (chosen and "gpu" in chosen.keys):
            with chosen:
                passes = [
                    *relax.pipeline.library_dispatch_passes(chosen),
                    *relax.pipeline.legalize_passes(chosen),
                    *planning,
                    *relax.pipeline.finalize_passes(chosen),
                ]
                return tvm.transform.Sequential(passes)(module)
        # TVM's generic pipeline comes only in one piece, so its passes are listed here.
        passes = [
            relax.backend.DispatchSampling(),
            relax.backend.DispatchSortScan(),
            relax.transform.LegalizeOps(),
            *planning,
            relax.transform.StaticPlanBlockMemory(),
            relax.transform.RewriteCUDAGraph(),
            relax.transform.LowerAllocTensor(),
            relax.transform.KillAfterLastUse(),
            relax.transform.LowerRuntimeBuiltin(),
            relax.transform.ComputePrimValue(),
            relax.transform.VMShapeLower(),
            relax.transform.AttachGlobalSymbol(),
        ]
        return tvm.transform.Sequential(passes)(module)

    return tvm.transform.module_pass(run, opt_level=0, name="SnugfitPipeline")


@dataclass(frozen=True)
class _Memory:
    device: int  # an index into the virtual machine's devices
    scope: str


@dataclass(frozen=True)
class _Allocation:
    variable: relax.Var
    memory: _Memory
    size: int


# The allocations that a value may refer to. A tuple's fields are kept apart, to die one by one.
_Aliases = frozenset[relax.Var] | tuple["_Aliases", ...]


def _flatten(aliases: _Aliases) -> frozenset[relax.Var]:
    return frozenset().union(*map(_flatten, aliases)) if isinstance(aliases, tuple) else aliases


def _bindings(sequence: relax.SeqExpr) -> Iterator[relax.Binding]:
    for block in sequence.blocks:
        yield from block.bindings


def _operator(value: relax.Expr) -> str | None:
    is_operator = isinstance(value, relax.Call) and isinstance(value.op, tvm.ir.Op)
    return value.op.name if is_operator else None


class _Liveness:
    """The lives of one function's allocations, each known by the variable that it binds."""

    def __init__(self, module: tvm.IRModule, function: relax.Function) -> None:
        self.calls: dict[relax.Var, relax.Call] = {}
        self.lifetimes: dict[relax.Var, solver.Interval] = {}
        self.escaped: set[relax.Var] = set()
        self._module = module
        self._aliases: dict[relax.Var, _Aliases] = {}
        self._unwritten: set[relax.Var] = set()
        self._time = 0
        self.escaped |= _flatten(self._visit(function.body))

    def _visit(self, value: relax.Expr) -> _Aliases:
        match value:
            case relax.Var():
                return self._aliases.get(value, frozenset())
            case relax.Tuple():
                return tuple(map(self._visit, value.fields))
            case relax.TupleGetItem():
                whole = self._visit(value.tuple_value)
                return whole[value.index] if isinstance(whole, tuple) else whole
            case relax.SeqExpr():
                for binding in _bindings(value):
                    self._bind(binding.var, binding.value)
                return self._visit(value.body)
            case relax.If():
                self._use(_flatten(self._visit(value.cond)))
                return _flatten((self._visit(value.true_branch), self._visit(value.false_branch)))
            case relax.Call():
                return self._call(value)
        # A nested function may run at any later time, with all that it captures.
        self.escaped |= _flatten(tuple(map(self._visit, relax.analysis.free_vars(value))))
        return frozenset()

    def _bind(self, variable: relax.Var, value: relax.Expr) -> None:
        if _operator(value) == _ALLOCATE:
            self.calls[variable] = value
            self.lifetimes[variable] = solver.Interval(self._time, self._time + 1)
            self._unwritten.add(variable)
            self._aliases[variable] = frozenset({variable})
        else:
            self._aliases[variable] = self._visit(value)

    def _call(self, call: relax.Call) -> _Aliases:
        given = _flatten(tuple(map(self._visit, call.args)))
        operator = _operator(call)
        if not (operator in _ALIASING or operator in _READING or self._is_kernel(call)):
            self.escaped |= given
        self._use(given)
        return frozenset() if operator in _READING else given

    def _is_kernel(self, call: relax.Call) -> bool:
        callee = self._module[call.op] if isinstance(call.op, relax.GlobalVar) else call.op
        if isinstance(callee, relax.ExternFunc):
            # This is what is left of a `call_dps_packed`, which is pure and so keeps nothing.
            return bool(call.args) and call.args[-1] in self._unwritten
        return isinstance(callee, tvm.tirx.PrimFunc)

    def _use(self, variables: frozenset[relax.Var]) -> None:
        self._time += 1
        self._unwritten -= variables
        for variable in variables:
            self.lifetimes[variable] = solver.Interval(self.lifetimes[variable].start, self._time)


@dataclass(frozen=True)
class _Place:
    storage: relax.VarBinding
    offset: int
    is_shared: bool


@dataclass(frozen=True)
class _Planner:
    module: tvm.IRModule
    algorithm: str | solver.Algorithm
    time_limit: float | None

    def plan(self, function: relax.Function) -> relax.Function:
        """Storages belong to one call of the function, so recursion and threads are safe."""
        liveness = _Liveness(self.module, function)
        places: dict[relax.Var, _Place] = {}
        sharing: dict[_Memory, list[_Allocation]] = {}
        for allocation in self._static(liveness.calls):
            if allocation.variable in liveness.escaped:
                # Left as it is, `StaticPlanBlockMemory` would reuse it after a packed call.
                storage = _storage(allocation.memory, allocation.size)
                places[allocation.variable] = _Place(storage, 0, is_shared=False)
            else:
                sharing.setdefault(allocation.memory, []).append(allocation)
        shared = []
        for memory, allocations in sharing.items():
            solution = self._solve(allocations, liveness.lifetimes)
            shared.append(_storage(memory, solution.sizes["storage"]))
            for number, allocation in enumerate(allocations):
                offset = solution.slots[str(number)].offset
                places[allocation.variable] = _Place(shared[-1], offset, is_shared=True)
        body = self._rewrite(function.body, places)
        body = relax.SeqExpr([relax.BindingBlock(shared), *body.blocks], body.body)
        return relax.Function(
            function.params, body, function.ret_ty, function.is_pure, function.attrs, function.span
        )

    def _static(self, calls: Mapping[relax.Var, relax.Call]) -> Iterator[_Allocation]:
        """The allocations of a known size, in a memory that can be divided by offsets."""
        for variable, call in calls.items():
            shape, dtype, device, scope = call.args
            if isinstance(shape, relax.ShapeExpr) and all(
                isinstance(number, tvm.tirx.IntImm) for number in (*shape.values, device)
            ):
                memory = _Memory(int(device), str(scope.value))
                if self._is_addressed(memory):
                    size = math.prod(map(int, shape.values)) * dtype.value.itemsize
                    yield _Allocation(variable, memory, size)

    def _is_addressed(self, memory: _Memory) -> bool:
        if not memory.scope.startswith("global") or "texture" in memory.scope:
            return False
        if memory.device == _HOST:
            return True
        devices = self.module.global_infos.get("vdevice", ())
        is_listed = memory.device < len(devices)
        target = devices[memory.device].target if is_listed else tvm.target.Target.current()
        return target is None or target.get_target_device_type() in _ADDRESSED_DEVICES

    def _solve(
        self, allocations: list[_Allocation], lifetimes: Mapping[relax.Var, solver.Interval]
    ) -> solver.Solution:
        buffers = tuple(
            solver.Buffer(str(number), allocation.size, lifetime=(lifetimes[allocation.variable],))
            for number, allocation in enumerate(allocations)
        )
        problem = solver.Problem((solver.Pool("storage", alignment=_ALIGNMENT),), buffers)
        return solver.solve(problem, self.algorithm, time_limit=self.time_limit)

    def _rewrite(
        self, sequence: relax.SeqExpr, places: Mapping[relax.Var, _Place]
    ) -> relax.SeqExpr:
        blocks = [
            type(block)([new for old in block.bindings for new in self._replace(old, places)])
            for block in sequence.blocks
        ]
        return relax.SeqExpr(blocks, sequence.body, sequence.span)

    def _replace(
        self, binding: relax.Binding, places: Mapping[relax.Var, _Place]
    ) -> Iterator[relax.Binding]:
        value = binding.value
        if place := places.get(binding.var):
            if not place.is_shared:
                yield place.storage
            shape, dtype, device, _ = value.args
            value = relax.op.memory.alloc_tensor(
                place.storage.var, place.offset, shape, dtype, device
            )
            if place.offset:
                value = relax.op.memory.ensure_zero_offset(value)
        elif isinstance(value, relax.If):
            branches = (value.true_branch, value.false_branch)
            value = relax.If(value.cond, *(self._rewrite(branch, places) for branch in branches))
        elif isinstance(value, relax.Function):
            value = self.plan(value)
        if isinstance(binding, relax.MatchCast):
            yield relax.MatchCast(binding.var, value, binding.ty, binding.span)
        else:
            yield relax.VarBinding(binding.var, value, binding.span)


def _storage(memory: _Memory, size: int) -> relax.VarBinding:
    shape = relax.ShapeExpr([size])
    call = relax.op.memory.alloc_storage(shape, memory.device, memory.scope, "uint8")
    return relax.VarBinding(relax.Var("storage", relax.AnyType()), call)
