// What the tooltip and the list beside each map say.

const MOST_NAMED = 4;
const MOST_LISTED = 100;
const LINK_CAPTIONS = {
  overlap: { first: "Gives its rows to", second: "Takes the rows of" },
  "in-place": { first: "Overwritten by", second: "In place of" },
  view: { first: "Shares bytes with", second: "Shares bytes with" },
};

function someOf(items, name) {
  const more = items.length > MOST_NAMED ? ` and ${commas(items.length - MOST_NAMED)} more` : "";
  return items.slice(0, MOST_NAMED).map(name).join(", ") + more;
}

function facts(rows) {
  const known = Object.entries(rows).filter(([, value]) => value);
  return html("dl", {}, ...known.flatMap(([name, value]) =>
    [html("dt", {}, name), html("dd", {}, shorten(value, 300))]));
}

function partnersOf(index, panel) {
  const partners = {};
  for (const link of panel.links) {
    for (const [side, other] of [["first", "second"], ["second", "first"]]) {
      if (link[side] === index) (partners[LINK_CAPTIONS[link.kind][side]] ??= []).push(link[other]);
    }
  }
  if (buffers[index].conflicts) partners["Conflicts with"] = buffers[index].conflicts;
  return partners;
}

function bufferDetails(index, panel) {
  const buffer = buffers[index];
  const { offset, size } = buffer;
  const whole = buffer.kind === "ring" ? `, for a tensor of ${commas(buffer.tensor_size)}` : "";
  const partners = Object.entries(partnersOf(index, panel)).map(([caption, others]) =>
    [caption, someOf(others, (other) => nameOf(buffers[other]))]);
  return [
    html("h3", {}, swatch(buffer.kind), " ", nameOf(buffer)),
    buffer.label && html("p", { class: "muted" }, shorten(buffer.id, 400)),
    facts({
      Kind: [buffer.kind, buffer.type].filter(Boolean).join(", "),
      Size: `${commas(size)} bytes${whole}`,
      Offset: `${commas(offset)} (${hex(offset)} to ${hex(offset + size - 1)})`,
      Alignment: buffer.alignment && commas(buffer.alignment),
      Scope: buffer.scope,
      Quantization: buffer.quantization,
      [steps.length ? "Live in steps" : "Live"]: buffer.lifetime,
      "Used by": someOf(buffer.steps ?? [], (step) => steps[step].title),
      ...Object.fromEntries(partners),
    }),
  ];
}

const columnName = (column) => `${steps.length ? "step" : "time"} ${times[column]}`;

function columnDetails(column, panel) {
  const step = steps[column] ?? {};
  const labelIn = (name) => chart.lanes.find((lane) => lane.name === name)?.bands
    .find((band) => band.start <= column && column < band.end)?.labels[0];
  return [
    html("h3", {}, `At ${columnName(column)}`, step.title && `: ${step.title}`),
    step.name && html("p", { class: "muted" }, shorten(step.name, 400)),
    facts({
      "In use": panel.occupied.length && `${commas(panel.occupied[column])} bytes`,
      Device: step.device,
      Kernel: step.kernel,
      Time: step.time,
      "Part of": labelIn("stream"),
      Tile: labelIn("tile"),
    }),
  ];
}

// The buffers in a column, or all of a pool's if there is no column to ask about.
function liveList(column, panel, shapes) {
  const shown = shapes.filter(({ start, end }) => column === null || (start <= column && column < end));
  const live = [...new Set(shown.map((shape) => shape.buffer))]
    .sort((a, b) => buffers[b].size - buffers[a].size);
  const row = (index) => html("li", {}, html("button", { "data-buffer": index },
    swatch(buffers[index].kind),
    html("span", { class: "name" }, nameOf(buffers[index])),
    html("span", { class: "number" }, commas(buffers[index].size))));
  const list = [
    html("ol", {}, ...live.slice(0, MOST_LISTED).map(row)),
    live.length > MOST_LISTED && html("p", { class: "muted" }, `and ${commas(live.length - MOST_LISTED)} more`),
  ];
  if (column === null) return [html("h3", {}, "Largest first"), ...list];

  const used = panel.occupied[column];
  const twice = live.reduce((sum, index) => sum + buffers[index].size, 0) - used;
  const atPeak = column === panel.peak;
  return [
    html("h3", {}, `Live at ${atPeak ? "the peak, " : ""}${columnName(column)}`),
    html("p", { class: "muted" }, steps[column] && `${steps[column].title} on ${steps[column].device}`),
    html("p", {}, html("b", {}, commas(used)), " bytes", twice > 0 && `; sharing saves ${commas(twice)}`),
    !atPeak && html("button", { class: "link", "data-action": "peak" }, "Back to the peak"),
    ...list,
  ];
}

const tooltip = document.getElementById("tooltip");

function showTooltip(contents, { clientX, clientY }) {
  tooltip.hidden = !contents;
  if (!contents) return;
  tooltip.replaceChildren(...contents.filter(Boolean));
  const beside = (pointer, length, room) =>
    Math.max(4, pointer + 16 + length < room ? pointer + 16 : pointer - 16 - length);
  tooltip.style.left = `${beside(clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${beside(clientY, tooltip.offsetHeight, innerHeight)}px`;
}

const hideTooltip = () => showTooltip(null, {});
