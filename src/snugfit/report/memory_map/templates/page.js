// Builds the maps and the table, and joins them to each other, to the search and to the keys.

const sections = document.querySelectorAll(".pool");
const maps = new Map();
const births = new Map(); // each buffer's first column
for (const [position, panel] of chart.panels.entries()) {
  if (!panel.shapes.length) continue;
  const map = new PoolMap(panel, sections[position], `clip-${position}`, choose);
  maps.set(panel.name, map);
  for (const { buffer, start } of panel.constant ? [] : map.shapes) {
    births.set(buffers[buffer], Math.min(births.get(buffers[buffer]) ?? start, start));
  }
}
const table = new BufferTable(births, restartMatches);
const mapKeys = new MapKeys([...maps.values()]);
const mapOf = (index) => index === null ? undefined : maps.get(buffers[index].pool);

// At most one buffer of the whole page is chosen.
function choose(index) {
  for (const map of maps.values()) map.select(map === mapOf(index) ? index : null);
}

function reveal(index) {
  choose(index);
  hideTooltip();
  mapKeys.latest = mapOf(index);
  mapOf(index)?.reveal(index);
}

const search = document.getElementById("search");
const counter = document.getElementById("matches");
const query = () => search.value.trim();
let current = null; // among the table's rows, which are the matches

function restartMatches() {
  const count = table.rows.length;
  current = null;
  counter.value = !query() ? "" : count ? `${commas(count)} found; press Enter` : "none found";
}

function runSearch() {
  table.list(query() ? findBuffers(query(), table.order) : table.order);
  const matches = query() ? new Set(table.rows) : null;
  for (const map of maps.values()) map.search(matches);
  restartMatches();
}

function nextMatch(backward) {
  const count = table.rows.length;
  if (!query() || !count) return;
  current = ((backward ? (current ?? 0) - 1 : (current ?? -1) + 1) + count) % count;
  counter.value = `${commas(current + 1)} of ${commas(count)}`;
  reveal(table.rows[current]);
}

// Whether the key was used.
function press({ key, shiftKey, target }) {
  if (target === search) {
    if (key === "Enter") nextMatch(shiftKey);
    else if (key === "Escape") search.blur();
    else return false;
  } else if (key === "/") {
    search.focus();
    search.select();
  } else if (key === "Escape") {
    search.value = "";
    runSearch();
    choose(null);
  } else {
    return mapKeys.press(key);
  }
  return true;
}

search.addEventListener("input", runSearch);
document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing && press(event)) event.preventDefault();
});

// A row of the table or of a list stands for its buffer.
function bufferOf({ target }) {
  const row = target.closest("[data-buffer]");
  return row && Number(row.dataset.buffer);
}

for (const list of document.querySelectorAll("aside, #buffers")) {
  const point = (index, event) => {
    const owner = mapOf(index);
    for (const map of maps.values()) map.hover(map === owner ? index : null);
    showTooltip(owner && bufferTip(index, owner.panel), event);
  };
  list.addEventListener("pointermove", (event) => point(bufferOf(event), event));
  list.addEventListener("pointerleave", (event) => point(null, event));
  list.addEventListener("click", (event) => bufferOf(event) !== null && reveal(bufferOf(event)));
}
addEventListener("scroll", hideTooltip);
