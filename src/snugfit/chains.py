"""Makes one model of the files that `--chain` names."""

from collections.abc import Sequence
from dataclasses import replace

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
        return files[0].imported, tuple(files)
    stems = [file.path.stem for file in files]
    labels = (f"{x}#{n}" if stems.count(x) > 1 else x for n, x in enumerate(stems, 1))
    members = [_member(label, file, settings) for label, file in zip(labels, files, strict=True)]
    joints = find_joints(members, None if settings.hop else settings.time_axis)
    renamed = tell_apart(members)
    run.on_main(join_models, members, joints, renamed)
    first, last = files[0].imported, files[-1].imported
    joined = ImportedModel(
        run.graph,
        first.budget,
        canonical=True,
        unsigned_ports=(first.unsigned_ports & {tensor.name for tensor in first.graph.inputs})
        | (last.unsigned_ports & {tensor.name for tensor in last.graph.outputs}),
    )
    linked = zip(files, joints, renamed, strict=True)
    return joined, tuple(replace(x, joints=own, renamed=names) for x, own, names in linked)


def _member(label: str, file: ModelFile, settings: Settings) -> ChainMember:
    graph = file.imported.graph
    state = {t.name: settings.state[t.name] for t in graph.outputs if t.name in settings.state}
    inputs = tuple(tensor for tensor in graph.inputs if tensor.name not in state.values())
    outputs = tuple(tensor for tensor in graph.outputs if tensor.name not in state)
    return ChainMember(label, graph, inputs, outputs)
