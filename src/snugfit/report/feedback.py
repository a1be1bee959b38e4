"""What the summary says of outputs that look like the next run's inputs."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from snugfit.errors import first_few, quoted
from snugfit.frontends.aliases import Aliases
from snugfit.ir.tensor import Tensor
from snugfit.planned import PlannedModel

_MOST_LISTED = 5
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")
# Words that say which way a value goes, and not which value it is.
_DIRECTIONS = frozenset(
    "in input old past prev previous n new next out output present updated".split()  # noqa: SIM905
)


def feedback_notes(model: PlannedModel) -> Iterator[str]:
    pairs = _plain_pairs(model)
    if pairs:
        yield "If these outputs are the next run's inputs, let the library keep them:"
        yield "  " + " ".join(f"--state {shlex.quote(pair)}" for pair in pairs.values())
    ports = zip(model.outputs, model.entry.outputs, strict=True)
    apart = (t for t, buffer in ports if buffer in model.entry.feedback and t not in pairs)
    names = [quoted(model.imported.output_aliases.label(tensor)) for tensor in apart]
    if names and len(model.outputs) > 1:
        yield (
            "Kept apart from the inputs, in case you feed them back: "
            f"{first_few(names, _MOST_LISTED)}. If you do, --state OUTPUT=INPUT may need less RAM."
        )


def _plain_pairs(model: PlannedModel) -> dict[Tensor, str]:
    """OUTPUT=INPUT, where the two alone share a shape and the gist of a name."""
    if len(model.files) > 1:
        return {}  # a chain's inputs and outputs are those of different files
    (file,) = model.files
    inputs = _by_likeness(model, model.inputs, file.input_aliases)
    pairs = {}
    for likeness, outputs in _by_likeness(model, model.outputs, file.output_aliases).items():
        if len(outputs) == len(inputs.get(likeness, ())) == 1:
            fed = file.input_aliases.label(inputs[likeness][0])
            pair = f"{file.output_aliases.label(outputs[0])}={fed}"
            if pair.isprintable() and "=" not in fed:
                pairs[outputs[0]] = pair
    # A model with state has something else to take, and something else to give.
    if len(pairs) in (len(set(model.inputs)), len(set(model.outputs))):
        return {}
    return dict(sorted(pairs.items(), key=lambda item: item[1]))


def _by_likeness(
    model: PlannedModel, ports: Sequence[Tensor], aliases: Aliases
) -> dict[object, list[Tensor]]:
    found = defaultdict[object, list[Tensor]](list)
    for port in dict.fromkeys(ports):
        words = map(str.lower, _WORD.findall(aliases.label(port)))
        gist = tuple(word for word in words if word not in _DIRECTIONS)
        filed = change.original if (change := model.changed_ports.get(port)) else port
        if not all(map(str.isdigit, gist)):
            found[gist, filed.shape, filed.dtype].append(port)
    return found
