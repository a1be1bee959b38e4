// Builds the maps and the table, and joins them to each other and to the search.

const sections = document.querySelectorAll(".pool");
const maps = new Map();
const births = new Map(); // each buffer's first column
for (const [position, panel] of chart.panels.entries()) {
  if (!panel.shapes.length) continue;
  const map = new PoolMap(panel, sections[position], `clip-${position}`);
  maps.set(panel.name, map);
  for (const { buffer, start } of panel.constant ? [] : map.shapes) {
    births.set(buffers[buffer], Math.min(births.get(buffers[buffer]) ?? start, start));
  }
}
const table = new BufferTable(births);
const reveal = (index) => maps.get(buffers[index].pool)?.reveal(index);

const search = document.getElementById("search");
const counter = document.getElementById("matches");
const haystacks = buffers.map((buffer) =>
  [buffer.id, buffer.label, buffer.scope, ...(buffer.steps ?? []).map((step) => steps[step].title)]
    .join("\n").toLowerCase());
let found = [];
let current = null; // among `found`

search.addEventListener("input", () => {
  const needle = search.value.trim().toLowerCase();
  found = needle ? table.order.filter((index) => haystacks[index].includes(needle)) : [];
  current = null;
  counter.value = !needle ? "" : found.length ? `${commas(found.length)} found; Enter goes to each` : "none found";
  const matches = needle ? new Set(found) : null;
  for (const view of [...maps.values(), table]) view.search(matches);
});

search.addEventListener("keydown", ({ key, shiftKey }) => {
  if (key !== "Enter" || !found.length) return;
  current = ((shiftKey ? (current ?? 0) - 1 : (current ?? -1) + 1) + found.length) % found.length;
  counter.value = `${commas(current + 1)} of ${commas(found.length)}`;
  reveal(found[current]);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.select();
  search.focus();
});

// A row of the table or of a list stands for its buffer.
function bufferOf({ target }) {
  const row = target.closest("[data-buffer]");
  return row && Number(row.dataset.buffer);
}

for (const list of document.querySelectorAll("aside, #buffers")) {
  const point = (index, event) => {
    const owner = index === null ? null : maps.get(buffers[index].pool);
    for (const map of maps.values()) map.hover(map === owner ? index : null);
    showTooltip(owner && bufferDetails(index, owner.panel), event);
  };
  list.addEventListener("pointermove", (event) => point(bufferOf(event), event));
  list.addEventListener("pointerleave", (event) => point(null, event));
  list.addEventListener("click", (event) => bufferOf(event) !== null && reveal(bufferOf(event)));
}
addEventListener("scroll", hideTooltip);
