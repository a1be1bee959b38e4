// The panel beside a map: the chosen buffer, and under it the buffers that are live at one step.

const MOST_LISTED = 100;

const listRow = (attributes, icon, name, number) => html("li", {}, html("button", attributes,
  icon, html("span", { class: "name" }, name), html("span", { class: "number" }, number)));

function bufferList(indices) {
  const row = (index) =>
    listRow({ "data-buffer": index }, swatch(buffers[index]), nameOf(buffers[index]), commas(buffers[index].size));
  return [
    html("ol", {}, ...indices.slice(0, MOST_LISTED).map(row)),
    indices.length > MOST_LISTED && html("p", { class: "muted" }, `and ${commas(indices.length - MOST_LISTED)} more`),
  ];
}

class SidePanel {
  constructor(panel, element) {
    this.panel = panel;
    this.element = element;
    this.details = element.querySelector(".details");
    this.live = element.querySelector(".live");
  }

  describe(index) {
    this.details.hidden = index === null;
    this.details.replaceChildren();
    if (index === null) return;
    const users = html("ol", { class: "users" });
    for (const step of buffers[index].steps ?? []) {
      users.append(listRow({ "data-action": "step", "data-step": step }, null, stepName(steps[step]), columnName(step)));
    }
    fill(this.details, {}, [
      html("button", { class: "close", "data-action": "close", "aria-label": "Close the details" }, "×"),
      ...bufferDetails(index),
      ...users.children.length ? [html("h4", {}, "Used by"), users] : [],
      ...Object.entries(partnersOf(index, this.panel)).flatMap(([caption, others]) =>
        [html("h4", {}, caption), ...bufferList(others)]),
    ]);
    this.element.scrollTop = this.details.scrollTop = 0;
  }

  // The buffers in a column, or all of the pool's if there is no column to ask about.
  list(column, shapes) {
    const shown = shapes.filter(({ start, end }) => column === null || (start <= column && column < end));
    // Identical constants are stored once.
    const distinct = new Map(shown.map(({ buffer, low }) => [this.panel.constant ? low : buffer, buffer]));
    const live = [...distinct.values()].sort((a, b) => buffers[b].size - buffers[a].size);
    const head = column === null ? [html("h3", {}, "Largest first")] : this.headFor(column, live);
    this.live.replaceChildren(...[...head, ...bufferList(live)].filter(Boolean));
  }

  headFor(column, live) {
    const { constant, occupied, peak } = this.panel;
    const step = steps[column];
    const twice = live.reduce((sum, index) => sum + buffers[index].size, 0) - occupied[column];
    return [
      html("h3", {}, `${constant ? "Read" : "Live"} at ${column === peak ? "the peak, " : ""}${columnName(column)}`),
      step && html("p", { class: "muted" }, `${stepName(step)} on ${step.device}`),
      !constant && html("p", {},
        html("b", {}, commas(occupied[column])), " bytes", twice > 0 && `; sharing saves ${commas(twice)}`),
      column !== peak && html("button", { class: "link", "data-action": "peak" }, constant ? "List all" : "Back to the peak"),
    ];
  }
}
