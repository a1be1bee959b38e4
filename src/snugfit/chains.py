"""Makes one model of the files that `--chain` names."""

from collections.abc import Sequence
from dataclasses import replace

from snugfit.bindings import bind_state
from snugfit.frontends import ModelPath
from snugfit.frontends.imported import ImportedModel
from snugfit.options import Settings
from snugfit.passes.chaining import ChainMember, find_joints, join_models, tell_apart
from snugfit.passes.manager import PassManager
from snugfit.planned import ModelFile


def chain_files(
    run: PassManager, files: Sequence[ModelFile], settings: Settings
) -> tuple[ImportedModel, tuple[ModelFile, ...]]:
    """The joined model, and the files with what joins them. One file is left as it is."""
    if len(files) == 1:
        run.skip("--chain", join_models)
        return files[0].imported, (_with_state(files[0], settings),)
    stems = [ModelPath.of(file.path).stem for file in files]
    labels = [f"{x}#{n}" if stems.count(x) > 1 else x for n, x in enumerate(stems, 1)]
    labelled = (replace(x, label=label) for x, label in zip(files, labels, strict=True))
    files = [_with_state(file, settings) for file in labelled]
    members = list(map(_member, labels, files))
    joints = find_joints(members, settings.joint_axis)
    renamed = tell_apart(members)
    run.on_main(join_models, members, joints, renamed)
    first, last = files[0].imported, files[-1].imported
    joined = ImportedModel(
        run.graph,
        first.budget,
        canonical=True,
        unsigned_ports=(first.unsigned_ports & {tensor.name for tensor in first.graph.inputs})
        | (last.unsigned_ports & {tensor.name for tensor in last.graph.outputs}),
        input_aliases=first.input_aliases,
        output_aliases=last.output_aliases,
    )
    linked = zip(files, joints, renamed, strict=True)
    return joined, tuple(replace(x, joints=own, renamed=names) for x, own, names in linked)


def _with_state(file: ModelFile, settings: Settings) -> ModelFile:
    pairs, outputs = (map(file.unlabelled, pair) for pair in settings.state.items()), file.outputs
    return replace(file, state={output: fed for output, fed in pairs if output in outputs})


def _member(label: str, file: ModelFile) -> ChainMember:
    graph = file.imported.graph
    feedback = bind_state(file)
    inputs = tuple(tensor for tensor in graph.inputs if tensor not in feedback)
    outputs = tuple(tensor for tensor in graph.outputs if tensor not in feedback.values())
    return ChainMember(label, graph, inputs, outputs)
