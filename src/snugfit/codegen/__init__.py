"""A checked plan as a C library."""

from snugfit.board import PoolKind
from snugfit.codegen.body import Body
from snugfit.codegen.interface import interfaces_of
from snugfit.codegen.kernels import kernel_source
from snugfit.codegen.linker import linker_files
from snugfit.codegen.packages import PLAIN, Package
from snugfit.codegen.templating import Templates
from snugfit.cores import core_named
from snugfit.errors import InputError
from snugfit.planned import PlannedModels


def emit(plan: PlannedModels, probe: bool = False, package: Package = PLAIN) -> dict[str, str]:
    """The library's files by path. Raises `InputError` if an operator has no kernel."""
    layout = plan.layout
    package.require_buildable(plan)
    templates = Templates(plan)
    templates.globals["package"] = package
    render = templates.render
    features = core_named(plan.cpu).instruction_set.features
    kernels = render("kernels.h", kernels=kernel_source(plan), features=features)
    files = {f"{plan.name}_kernels.h": kernels}
    interfaces, parts = interfaces_of(plan), []
    for model, interface in zip(plan.models, interfaces, strict=True):
        if model.name.lower() == f"{plan.name}_kernels".lower():
            raise InputError(f"{model.name}.h is the header of the kernels; rename {model.path}")
        body = Body(layout, interface, templates, probe)
        parts.append((model.entry, interface, body))
        files[f"{model.name}.h"] = render("model.h", model=model, interface=interface, body=body)
    internal = [use for use in layout.pools if use.size and not use.pool.external]
    arrays = [use for use in internal if not use.pool.device_memory]
    workspaces = [use for use in arrays if use.pool.kind is PoolKind.WORKSPACE]
    # Of device memory, the array is what the driver fills it with.
    constants = [use for use in internal if use.pool.kind is PoolKind.CONSTANT]
    files[f"{plan.name}.c"] = render(
        "library.c", parts=parts, workspaces=workspaces, constants=constants, probe=probe
    )
    files[f"{plan.name}_constants.c"] = render("constants.c", constants=constants)
    fragments = {}
    if package.reads_fragment:
        fragments = linker_files(plan, workspaces + constants, package.region, templates)
    return (
        {package.source_folder + name: text for name, text in files.items()}
        | package.files(plan, templates, interfaces=interfaces, fragments=fragments)
        | fragments
    )
