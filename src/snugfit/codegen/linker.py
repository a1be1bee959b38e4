"""The fragment that puts a library's sections into a GNU linker script."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from snugfit.board.model import STANDARD_SECTIONS, Board, Pool
from snugfit.codegen.names import identifier
from snugfit.codegen.templating import Templates
from snugfit.ir.layout import PoolUse
from snugfit.planned import PlannedModels
from snugfit.sizes import align_up

_RegionOf = Callable[[Pool], str | None]


@dataclass(frozen=True)
class OutputSection:
    name: str
    region: str
    alignment: int
    size: int  # of this library's arrays in it, at most
    loaded: bool  # it has contents, which the image must hold


def linker_files(
    plan: PlannedModels, arrays: Sequence[PoolUse], region_of: _RegionOf, templates: Templates
) -> dict[str, str]:
    """`arrays` are the pools that the library defines."""
    board = plan.layout.board
    # Even if this model uses none of them: a linker script cannot include a file only if it exists.
    if not any(pool.section and not _is_left_to_esp_idf(pool) for pool in board.pools):
        return {}
    arrays = [
        use
        for use in arrays
        if use.pool.section not in STANDARD_SECTIONS and not _is_left_to_esp_idf(use.pool)
    ]
    sections = {section.name: section for section in _sections(board, arrays, region_of)}
    homes = [
        (use, region_of(use.pool) or sections[use.pool.section].region)
        for use in arrays
        if use.pool.section
    ]
    # A script that lacks a region of the board's is not the one that its capacities are for.
    regions = {region: pool for pool in board.pools if (region := region_of(pool))}
    regions |= {region: use.pool for use, region in homes}
    text = templates.render("sections.ld", regions=regions, sections=sections, homes=homes)
    return {f"{plan.name}.ld": text}


def _is_left_to_esp_idf(pool: Pool) -> bool:
    """Its scripts are generated, and take no fragment. A region says that the script is another."""
    return pool.esp_idf_option is not None and pool.region is None


def _sections(
    board: Board, arrays: Sequence[PoolUse], region_of: _RegionOf
) -> Iterator[OutputSection]:
    for name in dict.fromkeys(use.pool.section for use in arrays if use.pool.section):
        uses = [use for use in arrays if use.pool.section == name]
        named = filter(None, (region_of(pool) for pool in board.pools if pool.section == name))
        alignment = max(use.alignment for use in uses)
        yield OutputSection(
            name,
            next(named, identifier(uses[0].pool.name).upper()),
            alignment,
            size=sum(align_up(use.size, alignment) for use in uses),
            # Another library's constants may land here, though this one has none.
            loaded=any(pool.section == name for pool in board.constant_pools),
        )
