// The sortable table of buffers. It holds a page of rows, and adds a page on request.

const ROWS_AT_ONCE = 200;
const WIDEST_COLUMN = 28; // letters

// `text` is what a cell says, unless there is a `show`, and orders the rows, unless there is a `key`.
function tableColumns(births, pools) {
  const name = (buffer) => [html("button", {}, nameOf(buffer)), buffer.label && html("span", { class: "muted" }, buffer.id)];
  const number = (title, key) => ({ title, style: "number", key, text: (buffer) => commas(key(buffer)) });
  const scoped = buffers.some(({ scope }) => scope);
  return [
    { title: "Name", style: "name", text: nameOf, show: name },
    { title: "Kind", text: ({ kind }) => kind, show: (buffer) => [swatch(buffer), ` ${buffer.kind}`] },
    { title: "Type", text: ({ type }) => type },
    { title: "Scope", text: ({ scope }) => scope ?? (scoped && "global") },
    { title: "Pool", text: ({ pool, spilled_from }) => spilled_from ? `${pool}, spilled` : pool, key: ({ pool }) => pools.get(pool) },
    number("Offset", ({ offset }) => offset),
    { ...number("Bytes", ({ size }) => size), descending: true },
    { title: steps.length ? "Live in steps" : "Live", text: ({ lifetime }) => lifetime, key: (buffer) => births.get(buffer) ?? 0 },
  ].filter(({ text }) => buffers.some(text));
}

class BufferTable {
  // `sorted` tells the page that the rows have a new order.
  constructor(births, sorted) {
    const pools = new Map(chart.panels.map((panel, position) => [panel.name, position]));
    this.columns = tableColumns(births, pools);
    this.order = [...buffers.keys()].sort((a, b) =>
      pools.get(buffers[a].pool) - pools.get(buffers[b].pool) || buffers[b].size - buffers[a].size);
    this.table = document.getElementById("buffers");
    this.more = document.getElementById("more");
    this.more.onclick = () => this.extend();
    this.table.tHead.append(html("tr", {}, ...this.columns.map((column) => {
      const head = html("th", { class: column.style ?? "" }, html("button", {}, column.title));
      head.onclick = () => { this.sort(column, head); sorted(); };
      return head;
    })));
    this.setWidths();
    this.list(this.order);
  }

  // Each column has room for its longest text, with a swatch or a sorting arrow. Names get the rest.
  setWidths() {
    const widths = this.columns.slice(1).map(({ title, text }) => 6 + Math.min(WIDEST_COLUMN,
      buffers.reduce((most, buffer) => Math.max(most, text(buffer)?.length ?? 0), title.length)));
    this.table.style.setProperty("--columns", `minmax(0, 1fr) ${widths.map((width) => `${width}ch`).join(" ")}`);
    this.table.style.setProperty("--least-width", `${widths.reduce((a, b) => a + b, WIDEST_COLUMN)}ch`);
  }

  sort({ text, key = text, descending }, head) {
    const sorted = head.getAttribute("aria-sort");
    const sign = (sorted ? sorted === "ascending" : descending) ? -1 : 1;
    for (const each of head.parentNode.children) each.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const keys = buffers.map((buffer) => key(buffer) ?? "");
    const { compare } = new Intl.Collator("en", { numeric: true });
    this.order.sort((a, b) =>
      sign * (typeof keys[a] === "number" ? keys[a] - keys[b] : compare(keys[a], keys[b])));
    const listed = new Set(this.rows);
    this.list(this.order.filter((index) => listed.has(index)));
  }

  list(rows) {
    this.rows = rows;
    this.shown = 0;
    this.table.replaceChildren(this.table.tHead);
    this.extend();
  }

  extend() {
    const page = this.rows.slice(this.shown, this.shown + ROWS_AT_ONCE);
    const cell = (buffer, { style, text, show }) => html("td", { class: style ?? "" }, ...(show?.(buffer) ?? [text(buffer)]));
    const row = (index) => html("tr", { "data-buffer": index }, ...this.columns.map((column) => cell(buffers[index], column)));
    this.table.append(html("tbody", { style: `--rows: ${page.length}` }, ...page.map(row)));
    this.shown += page.length;
    this.more.hidden = this.shown === this.rows.length;
    this.more.textContent = `Show more (${commas(this.shown)} of ${commas(this.rows.length)})`;
  }
}
