// The sortable table of buffers. It holds a page of rows, and more on request.

const ROWS_AT_ONCE = 200;

class BufferTable {
  constructor(births) {
    const pools = new Map(chart.panels.map((panel, position) => [panel.name, position]));
    const name = (buffer) => [
      html("button", {}, nameOf(buffer)), buffer.label && html("span", { class: "muted" }, buffer.id)];
    // `key` orders the rows; it is also what a cell shows, unless there is a `show`.
    this.columns = [
      { title: "Name", style: "name", key: nameOf, show: name },
      { title: "Kind", key: (buffer) => buffer.kind, show: ({ kind }) => [swatch(kind), ` ${kind}`] },
      { title: "Type", key: (buffer) => buffer.type },
      { title: "Scope", key: (buffer) => buffer.scope, show: ({ scope }) => [scope ?? "global"] },
      { title: "Pool", key: ({ pool }) => pools.get(pool), show: ({ pool }) => [pool] },
      { title: "Offset", style: "number", key: ({ offset }) => offset, show: ({ offset }) => [commas(offset)] },
      { title: "Bytes", style: "number", key: ({ size }) => size, show: ({ size }) => [commas(size)], descending: true },
      {
        title: steps.length ? "Live in steps" : "Live", style: "clipped",
        key: (buffer) => buffer.lifetime ? births.get(buffer) ?? 0 : undefined, show: ({ lifetime }) => [lifetime],
      },
    ].filter(({ key }) => buffers.some((buffer) => key(buffer) !== undefined));
    this.order = [...buffers.keys()].sort((a, b) =>
      pools.get(buffers[a].pool) - pools.get(buffers[b].pool) || buffers[b].size - buffers[a].size);
    this.matches = null;
    this.limit = ROWS_AT_ONCE;
    this.table = document.getElementById("buffers");
    this.more = document.getElementById("more");
    this.more.onclick = () => { this.limit *= 2; this.draw(); };
    this.table.tHead.append(html("tr", {}, ...this.columns.map((column) => {
      const head = html("th", { class: column.style ?? "" }, html("button", {}, column.title));
      head.onclick = () => this.sort(column, head);
      return head;
    })));
    this.draw();
  }

  sort({ key, descending }, head) {
    const sorted = head.getAttribute("aria-sort");
    const sign = (sorted ? sorted === "ascending" : descending) ? -1 : 1;
    for (const each of head.parentNode.children) each.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const keys = buffers.map((buffer) => key(buffer) ?? "");
    const { compare } = new Intl.Collator("en", { numeric: true });
    this.order.sort((a, b) =>
      sign * (typeof keys[a] === "number" ? keys[a] - keys[b] : compare(keys[a], keys[b])));
    this.draw();
  }

  search(matches) {
    this.matches = matches;
    this.limit = ROWS_AT_ONCE;
    this.draw();
  }

  draw() {
    const found = this.matches ? this.order.filter((index) => this.matches.has(index)) : this.order;
    const cell = (buffer, { style, key, show }) =>
      html("td", { class: style ?? "" }, ...(show?.(buffer) ?? [key(buffer)]));
    const body = html("tbody");
    for (const index of found.slice(0, this.limit)) {
      body.append(html("tr", { "data-buffer": index }, ...this.columns.map((column) => cell(buffers[index], column))));
    }
    this.table.tBodies[0].replaceWith(body);
    this.more.hidden = found.length <= this.limit;
    this.more.textContent = `Show more (${commas(this.limit)} of ${commas(found.length)})`;
  }
}
