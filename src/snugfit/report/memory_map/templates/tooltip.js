// The box that follows the pointer.

const MOST_NAMED = 4;
const tooltip = document.getElementById("tooltip");

function someOf(names) {
  const more = names.length > MOST_NAMED ? ` and ${commas(names.length - MOST_NAMED)} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + more;
}

function bufferTip(index, panel) {
  const users = new Set(buffers[index].steps?.map((step) => stepName(steps[step])));
  const partners = Object.entries(partnersOf(index, panel)).map(([caption, others]) =>
    [caption, someOf(others.map((other) => nameOf(buffers[other])))]);
  return bufferDetails(index, { "Used by": someOf([...users]), ...Object.fromEntries(partners) });
}

function columnTip(column, panel) {
  const step = steps[column] ?? {};
  const labelIn = (name) => chart.lanes.find((lane) => lane.name === name)?.bands
    .find((band) => band.start <= column && column < band.end)?.labels[0];
  return [
    html("h3", {}, `At ${columnName(column)}`, step.title && `: ${step.title}`),
    step.name && html("p", { class: "muted id" }, shorten(step.name, 200)),
    facts({
      "In use": panel.occupied.length && `${commas(panel.occupied[column])} bytes`,
      Model: step.model,
      Device: step.device,
      Kernel: step.kernel,
      Time: step.time,
      Run: labelIn("run"),
      "Part of": labelIn("stream"),
      Tile: labelIn("tile"),
    }),
  ];
}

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
