// One pool's map: what is in view, and how the pointer changes it.

const CLICK_SLACK = 5; // pixels that a click may move
const HOVER_SLACK = 3; // pixels by which the pointer may miss a thin shape

class PoolMap {
  // `choose` tells the page of a click on a buffer, or with null of one beside all buffers.
  constructor(panel, section, clipId, choose) {
    this.panel = panel;
    this.section = section;
    this.clipId = clipId;
    this.choose = choose;
    this.side = new SidePanel(panel, section.querySelector("aside"));
    this.canvas = section.querySelector(".map");
    this.marks = svg("g", { "pointer-events": "none", fill: "none" });
    this.shapes = panel.shapes.map((shape) => ({
      ...shape,
      start: Math.min(shape.bottom[0], shape.top[0]),
      end: Math.max(shape.bottom[1], shape.top[1]),
      low: buffers[shape.buffer].offset,
      high: buffers[shape.buffer].offset + buffers[shape.buffer].size,
    }));
    this.whole = { start: 0, end: panel.columns, low: 0, high: panel.top };
    this.view = this.whole;
    this.matches = null; // the buffers that the search finds
    this.chosen = null;
    this.hovered = null;
    this.drag = null;
    this.draw();
    this.list(panel.peak);
    this.listen();
  }

  // The width of the map, and the height that the window leaves it under the pool's title.
  space() {
    const frame = this.canvas.parentNode;
    const title = frame.getBoundingClientRect().top - this.section.getBoundingClientRect().top;
    const { top, bottom } = clearArea();
    return [frame.clientWidth, Math.round(bottom - top - title)];
  }

  draw() {
    this.at = new Projection(this.panel, this.view, ...this.space());
    this.canvas.setAttribute("height", this.at.height);
    this.canvas.replaceChildren(...paint(this.panel, this.shapes, this.matches, this.at, this.clipId), this.marks);
    const fitted = Object.keys(this.whole).every((edge) => this.view[edge] === this.whole[edge]);
    for (const action of ["fit", "out"]) this.section.querySelector(`[data-action=${action}]`).disabled = fitted;
    this.mark();
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  // What follows the pointer is drawn apart from the map, which is slower to paint.
  mark() {
    const { at, drag } = this;
    const outline = (indices, attributes) => {
      const chosen = new Set(indices);
      const shown = this.shapes.filter((shape) => chosen.has(shape.buffer) && at.shows(shape));
      const d = shown.map((shape) => at.outline(shape, 3)).join("");
      return svg("path", { d, stroke: "var(--ink)", "clip-path": `url(#${this.clipId})`, ...attributes });
    };
    const shade = { fill: "var(--ink)", "fill-opacity": 0.07, stroke: "var(--muted)", "stroke-dasharray": "2 3" };
    const partners = this.hovered === null ? [] : Object.values(partnersOf(this.hovered, this.panel)).flat();
    const marks = [
      outline(partners, { "stroke-width": 1.5, "stroke-dasharray": "2 2" }),
      outline([this.hovered, this.chosen], { class: "chosen", "stroke-width": 2.5 }),
    ];
    if (this.listed !== null && this.listed + 1 > at.view.start && this.listed < at.view.end) {
      const x = at.clampedX(this.listed);
      marks.push(box("", x, at.top, Math.max(at.clampedX(this.listed + 1) - x, 1), at.axis - at.top, shade));
    }
    if (drag?.to && !drag.pans) {
      const { from, to } = drag;
      marks.push(box("", Math.min(from.x, to.x), Math.min(from.y, to.y),
        Math.abs(from.x - to.x), Math.abs(from.y - to.y), shade));
    }
    this.marks.replaceChildren(...marks);
  }

  list(column) {
    this.listed = column;
    this.side.list(column, this.shapes);
    this.mark();
  }

  select(index) {
    if (index === this.chosen) return;
    this.chosen = index;
    this.side.describe(index);
    this.mark();
  }

  search(matches) {
    this.matches = matches;
    this.drawSoon();
  }

  hover(index) {
    if (index === this.hovered) return;
    this.hovered = index;
    this.mark();
  }

  // Keeps the view inside the pool, and no closer than a column and a few bytes.
  show(view) {
    const fit = (from, to, least, most) => {
      const length = clamp(to - from, Math.min(least, most), most);
      const first = clamp((from + to - length) / 2, 0, most - length);
      return [first, first + length];
    };
    const [start, end] = fit(view.start, view.end, 1, this.whole.end);
    const [low, high] = fit(view.low, view.high, Math.max(8, this.whole.high / 2 ** 40), this.whole.high);
    this.view = { start, end, low, high };
    this.drawSoon();
  }

  zoom(factor, point) {
    const { start, end, low, high } = this.view;
    const column = point ? this.at.column(point.x) : (start + end) / 2;
    const address = point ? this.at.address(point.y) : (low + high) / 2;
    const toward = (centre, edge) => centre + (edge - centre) / factor;
    this.show({
      start: toward(column, start), end: toward(column, end),
      low: toward(address, low), high: toward(address, high),
    });
  }

  // By fractions of the view.
  pan(right, up, { start, end, low, high } = this.view) {
    const [columns, bytes] = [right * (end - start), up * (high - low)];
    this.show({ start: start + columns, end: end + columns, low: low + bytes, high: high + bytes });
  }

  // Comes as close as it takes to read the buffer's name. An empty buffer has no shape.
  reveal(index) {
    const shape = this.shapes.find((each) => each.buffer === index);
    if (shape) {
      const [columns, bytes] = [5 * (shape.end - shape.start), 10 * (shape.high - shape.low)];
      this.show({ start: shape.start - columns, end: shape.end + columns, low: shape.low - bytes, high: shape.high + bytes });
    }
    if (this.inSight() < 1) scrollBy(0, this.section.getBoundingClientRect().top - clearArea().top);
  }

  // The share of the plot, with its lanes, that the window shows.
  inSight() {
    const { top } = this.canvas.getBoundingClientRect();
    const clear = clearArea();
    const hidden = Math.max(clear.top - top, 0) + Math.max(top + this.at.bottom - clear.bottom, 0);
    return Math.max(1 - hidden / this.at.bottom, 0);
  }

  bufferAt({ x, y }) {
    const { at } = this;
    if (x < at.left || x > at.right || y < at.top || y > at.bottom) return null;
    const [column, address] = [at.column(x), at.address(y)];
    let [best, least] = [null, HOVER_SLACK];
    for (const shape of this.shapes) {
      const above = Math.max(shape.low - address, address - shape.high, 0) * at.byteHeight;
      if (above > least) continue;
      const [start, end] = spanAt(shape, address);
      const distance = Math.max(above, Math.max(start - column, column - end) * at.columnWidth);
      if (distance <= least) [best, least] = [shape.buffer, distance];
    }
    return best;
  }

  columnAt({ x }) {
    const column = Math.floor(this.at.column(x));
    return x >= this.at.left && x < this.at.right && column < timedColumns ? column : null;
  }

  pointerMoved(event, point) {
    const { at, drag } = this;
    if (!drag) {
      const [index, column] = [this.bufferAt(point), this.columnAt(point)];
      this.hover(index);
      showTooltip(index !== null ? bufferTip(index, this.panel)
        : column !== null && columnTip(column, this.panel), event);
    } else if (drag.to || Math.hypot(point.x - drag.from.x, point.y - drag.from.y) > CLICK_SLACK) {
      drag.to = point;
      hideTooltip();
      if (drag.pans) {
        this.pan((drag.from.x - point.x) / (at.right - at.left), (point.y - drag.from.y) / (at.bottom - at.top), drag.view);
      } else {
        this.mark();
      }
    }
  }

  pointerReleased() {
    const { at, drag } = this;
    if (!drag) return;
    this.drag = null;
    if (!drag.to) {
      this.choose(this.bufferAt(drag.from));
      this.list(this.panel.peak === null ? null : this.columnAt(drag.from) ?? this.listed);
    } else if (!drag.pans) {
      // A box with no height zooms time alone, and one with no width addresses alone.
      const range = (axis, convert, unchanged) => Math.abs(drag.from[axis] - drag.to[axis]) > CLICK_SLACK
        ? [convert(drag.from[axis]), convert(drag.to[axis])].sort((a, b) => a - b) : unchanged;
      const [start, end] = range("x", (x) => at.column(x), [at.view.start, at.view.end]);
      const [low, high] = range("y", (y) => at.address(y), [at.view.low, at.view.high]);
      this.show({ start, end, low, high });
    }
  }

  listen() {
    const actions = {
      in: () => this.zoom(2),
      out: () => this.zoom(0.5),
      fit: () => this.show(this.whole),
      save: () => savePicture(this.panel, this.canvas, this.at),
      peak: () => this.list(this.panel.peak),
      step: ({ step }) => this.list(Number(step)),
      close: () => this.choose(null),
    };
    const on = (type, handle) => this.canvas.addEventListener(type, (event) => {
      const { left, top } = this.canvas.getBoundingClientRect();
      handle(event, { x: event.clientX - left, y: event.clientY - top });
    }, { passive: false });

    on("pointerdown", (event, from) => {
      if (event.button !== 0) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.drag = { from, pans: event.shiftKey, view: this.view };
    });
    on("pointermove", (event, point) => this.pointerMoved(event, point));
    on("pointerup", () => this.pointerReleased());
    on("pointercancel", () => { this.drag = null; });
    on("pointerleave", () => { this.hover(null); hideTooltip(); });
    on("dblclick", actions.fit);
    on("wheel", (event, point) => {
      if (!event.ctrlKey && !event.metaKey) return; // the wheel alone scrolls the page
      event.preventDefault();
      hideTooltip();
      this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), point);
    });
    this.section.addEventListener("click", ({ target }) => {
      const dataset = target.closest("[data-action]")?.dataset;
      if (dataset) actions[dataset.action](dataset);
    });
    const refit = () => {
      const [width, room] = this.space();
      if (width !== this.at.width || room !== this.at.room) this.drawSoon();
    };
    new ResizeObserver(refit).observe(this.canvas.parentNode);
    addEventListener("resize", refit);
  }
}
