"""What a chain should give: each file runs by itself, whenever the one before it gives a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from snugfit.ir.tensor import Array
from snugfit.planned import ModelFile, PlannedModel, PlannedModels
from snugfit.verification.comparison import Reference
from snugfit.verification.expectation import Expectation, expect, too_few_runs
from snugfit.verification.layers import (
    HALTED,
    Key,
    is_stateful,
    key_of,
    runs_per_result,
    with_halts,
)
from snugfit.verification.streams import Feed


def expect_of_chain(
    model: PlannedModel, baselines: Sequence[PlannedModels], **options: Any
) -> tuple[Expectation, ...]:
    """There is a baseline for each file. `options` are those of `expect`, for the first."""
    found = list(expect(baselines[0], has_state=is_stateful(model), **options))
    for file, baseline in zip(model.files[1:], baselines[1:], strict=True):
        if found[-1].failure:
            break
        given = [run for run in found[-1].references[-1].runs if HALTED not in run]
        if len(given) < runs_per_result(baseline.models[0]):
            raise too_few_runs(model)
        inputs = {
            joint.input.name: np.stack(
                [run[key_of(joint.output)].reshape(joint.shape) for run in given]
            )
            for joint in file.joints
        }
        feeds = {
            joint.input.name: Feed(joint.axis, joint.shape[joint.axis])
            for joint in file.joints
            if joint.axis is not None
        }
        own: dict[str, Any] = {"inputs": inputs, "runs": len(given), "feeds": feeds, "changes": ()}
        found += expect(baseline, has_state=True, **options | own)
    if failure := found[-1].failure:
        return (Expectation(found[0].inputs, failure=failure),)

    # From the last file back, all references so far are put in step with that file's runs.
    each: list[list[Reference]] = []
    for file, expected in reversed(list(zip(model.files, found, strict=True))):
        halts = [HALTED in run for run in expected.references[-1].runs]
        if each:
            # An error in a later file ends the series.
            results = [run for run, halted in enumerate(halts) if not halted]
            halts = halts[: [*results, len(halts)][len(each[0][-1].runs)]]
        later = ([replace(x, runs=with_halts(x.runs, halts)) for x in xs] for xs in each)
        each = [[_in_chain(x, file, len(halts)) for x in expected.references], *later]
    ours = zip(*(references[-1].runs for references in each), strict=True)
    joined = replace(each[0][-1], runs=tuple(map(_merged, ours)))
    return (
        Expectation(
            found[0].inputs[: len(joined.runs)],
            (*(reference for references in each for reference in references[:-1]), joined),
            notes=tuple(dict.fromkeys(note for own in found for note in own.notes)),
            erring=found[0].erring,
        ),
    )


def _in_chain(reference: Reference, file: ModelFile, runs: int) -> Reference:
    keys = {key_of(old): key_of(new) for old, new in file.renamed.items()} | {HALTED: HALTED}
    own = ({keys[key]: run[key] for key in run.keys() & keys} for run in reference.runs[:runs])
    return replace(reference, runs=tuple(own))


def _merged(runs: Sequence[Mapping[Key, Array]]) -> dict[Key, Array]:
    return {key: values for run in runs for key, values in run.items()}
