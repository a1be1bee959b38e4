"""Branches, loops, resource variables and custom operators."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.reader import Subgraph
from snugfit.frontends.tflite.rules.rescaling import require_same_scales
from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import DType, Tensor


def _instantiate(
    args: TfliteArguments, index: int, values: Sequence[Tensor], passed: list[int]
) -> Graph:
    """A subgraph with inputs of its own for the `passed` values. It uses the rest as constants."""
    subgraph, builder = args.importer.reader.subgraph(index), GraphBuilder(args.builder)
    require_same_scales(values, subgraph.inputs)
    own = {n: replace(values[n], data=None, variable=False, index=None) for n in passed}
    inputs = [own.get(position, value) for position, value in enumerate(values)]
    return builder.graph(list(own.values()), args.importer.translate(subgraph, inputs, builder))


def _if(args: TfliteArguments) -> None:
    options, condition, values = args.options("IfOptions"), args.tensor(0), args.tensors(1)
    passed = [position for position, value in enumerate(values) if value.data is None]
    then = _instantiate(args, options["then_subgraph_index"], values, passed)
    otherwise = _instantiate(args, options["else_subgraph_index"], values, passed)
    args.require(len(then.outputs) == len(args.node.outputs), "has a branch with other outputs")
    for branch in (then, otherwise):
        require_same_scales(branch.outputs, args.node.outputs)
    results = zip(args.node.outputs, then.outputs, strict=True)
    outputs = [replace(output, shape=result.shape) for output, result in results]
    arguments = [values[position] for position in passed]
    args.builder.add_if(condition, arguments, (then, otherwise), outputs, args.source)
    args.give_tensors(*outputs)


def _while(args: TfliteArguments) -> None:
    body = args.importer.reader.subgraph(args.options("WhileOptions")["body_subgraph_index"])
    counts = {len(args.node.inputs), len(body.inputs), len(body.outputs), len(args.node.outputs)}
    args.require(len(counts) == 1, "has different numbers of inputs and outputs")
    for places in (body.inputs, args.node.outputs):
        require_same_scales(args.tensors(), places)
        require_same_scales(body.outputs, places)
    ways = (partial(way, args, body) for way in (_looped, _unrolled))
    args.give_tensors(*args.builder.first_understood(*ways))


def _looped(args: TfliteArguments, declared: Subgraph) -> list[Tensor]:
    options, values = args.options("WhileOptions"), args.tensors()
    carried = [n for n, result in enumerate(declared.outputs) if result is not declared.inputs[n]]
    fixed = [n for n, value in enumerate(values) if n not in carried and value.data is None]
    condition = _instantiate(args, options["cond_subgraph_index"], values, carried + fixed)
    body = _instantiate(args, options["body_subgraph_index"], values, carried + fixed)
    body = replace(body, outputs=tuple(body.outputs[position] for position in carried))
    outputs = {
        n: replace(args.node.outputs[n], shape=values[n].shape, dtype=values[n].dtype)
        for n in carried
    }
    arguments = [values[position] for position in carried + fixed]
    args.builder.add_while(arguments, (condition, body), list(outputs.values()), args.source)
    return [outputs.get(position, value) for position, value in enumerate(values)]


def _unrolled(args: TfliteArguments, body: Subgraph) -> list[Tensor]:
    """For a loop that counts, and whose body needs the counter as a constant."""
    importer, source, values = args.importer, args.source, args.tensors()
    condition = importer.reader.subgraph(args.options("WhileOptions")["cond_subgraph_index"])
    inner = GraphBuilder(args.builder)
    for _ in range(limits.MAX_UNROLLED + 1):
        verdicts = [verdict.data for verdict in importer.translate(condition, values, inner)]
        if len(verdicts) != 1 or verdicts[0] is None:
            break
        if not verdicts[0].all():
            args.builder.operators += (replace(x, source=source) for x in inner.operators)
            return [_as_output(args, *pair) for pair in zip(values, args.node.outputs, strict=True)]
        values = importer.translate(body, values, inner)
    raise NotUnderstoodError("a body that cannot be compiled once for all")


def _as_output(args: TfliteArguments, value: Tensor, output: Tensor) -> Tensor:
    output = replace(output, shape=value.shape, dtype=value.dtype)
    return args.builder.add(op.Reshape(), [value], output, args.source)


def _var_handle(args: TfliteArguments) -> None:
    options, handles = args.options("VarHandleOptions"), args.importer.handles
    number = handles.setdefault((options["container"], options["shared_name"]), len(handles))
    name = options["shared_name"].decode(errors="replace") or args.output.name
    args.give_tensors(replace(args.output, name=name, shape=(), data=np.array(number, np.int32)))


def _variable(args: TfliteArguments, like: Tensor) -> Tensor:
    """The variable that input 0 names. Its first use settles its type and shape."""
    fresh = Tensor(args.tensor(0).name, like.shape, like.dtype, like.quantization, variable=True)
    variable = args.importer.variables.setdefault(args.integers(0, 1)[0], fresh)
    if variable.dtype is not like.dtype or variable.count != like.count:
        raise NotUnderstoodError("a variable that changes its shape")
    require_same_scales([like], [variable])
    return variable


def _read_variable(args: TfliteArguments) -> None:
    like = args.importer.variables.get(args.integers(0, 1)[0], args.output)
    shape = like.shape if args.importer.resized else args.output.shape
    args.give(op.Reshape(), _variable(args, replace(args.output, shape=shape)), shape=shape)


def _assign_variable(args: TfliteArguments) -> None:
    value = args.tensor(1)
    args.builder.append(Operator(op.Assign(), (value, _variable(args, value)), (), args.source))


def _call_once(args: TfliteArguments) -> None:
    """Assignments of constants to new variables are those variables' initial values."""
    variables = args.importer.variables
    earlier = set(variables.values())
    setup = _instantiate(args, args.options("CallOnceOptions")["init_subgraph_index"], [], [])
    initial = {}
    for operator in setup.operators:
        if operator.operation != op.Assign() or operator.inputs[0].data is None:
            raise NotUnderstoodError("more to do than to assign constants")
        value, variable = operator.inputs
        if variable in earlier:
            raise NotUnderstoodError("variables that are used before it")
        initial[variable] = value.data
    variables |= {n: replace(v, initial=initial[v]) for n, v in variables.items() if v in initial}


def _custom(args: TfliteArguments) -> None:
    node = args.node
    custom = op.Custom(node.custom_name or "", node.table.payload().tobytes())
    # The function finds its inputs by position, so an empty one holds the place of one left out.
    count = max((n + 1 for n, tensor in enumerate(node.inputs) if tensor), default=0)
    inputs = tuple(tensor or _left_out(n) for n, tensor in enumerate(node.inputs[:count]))
    args.builder.append(Operator(custom, inputs, node.outputs, node.source))
    args.give_tensors(*node.outputs)


def _left_out(position: int) -> Tensor:
    return Tensor(f"no input {position}", (0,), DType.UINT8, data=np.zeros(0, np.uint8))


RULES: Rules = {
    "ASSIGN_VARIABLE": _assign_variable,
    "CALL_ONCE": _call_once,
    "CUSTOM": _custom,
    "IF": _if,
    "READ_VARIABLE": _read_variable,
    "VAR_HANDLE": _var_handle,
    "WHILE": _while,
}
