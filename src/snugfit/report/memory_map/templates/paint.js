// Paints the visible part of one pool. Shapes of one style are joined into a few paths, so that
// the page holds hundreds of elements however many buffers there are.

const LANE_HEIGHT = 20;
const LINE_HEIGHT = 13;
const LETTER_WIDTH = 6.4;
const STRIP_HEIGHT = 34;
const THINNEST_OUTLINED = 2.5;
const SHAPES_IN_A_PATH = 64;
const PLOT_HEIGHTS = { constant: 170, least: 160, most: 380 };

// Between columns and addresses, and pixels. `view` is { start, end, low, high }.
// In a low window the plot shrinks, so that it fits `room` with its lanes and its time axis.
class Projection {
  constructor(panel, view, width, room) {
    this.view = view;
    this.width = width;
    this.room = room;
    this.left = width < 500 ? 56 : 76;
    this.right = Math.max(width - (width < 500 ? 88 : 100), this.left + 40);
    this.top = 14 + LANE_HEIGHT * chart.lanes.length;
    const strip = panel.occupied.length ? STRIP_HEIGHT + 12 : 0;
    const { constant, least, most } = PLOT_HEIGHTS;
    this.bottom = this.top + clamp(room - this.top - strip - 24, least, panel.constant ? constant : most);
    this.axis = this.bottom + strip;
    this.height = this.axis + (steps.length && !panel.constant ? 128 : 34);
    this.columnWidth = (this.right - this.left) / (view.end - view.start);
    this.byteHeight = (this.bottom - this.top) / (view.high - view.low);
  }

  x(column) { return this.left + (column - this.view.start) * this.columnWidth; }
  y(address) { return this.bottom - (address - this.view.low) * this.byteHeight; }
  clampedX(column) { return clamp(this.x(column), this.left, this.right); }
  column(x) { return this.view.start + (x - this.left) / this.columnWidth; }
  address(y) { return this.view.low + (this.bottom - y) / this.byteHeight; }

  shows({ start, end, low, high }) {
    const { view } = this;
    return start < view.end && end > view.start && low < view.high && high > view.low;
  }

  // Cut to the visible addresses, and never under `least` pixels, so that nothing vanishes.
  outline(shape, least = 0.7) {
    const low = Math.max(shape.low, this.address(this.bottom + 4));
    const high = Math.min(shape.high, this.address(this.top - 4));
    const [[a, b], [c, d]] = [low, high].map((address) => spanAt(shape, address).map((x) => this.x(x)));
    const wider = Math.max(least - (shape.end - shape.start) * this.columnWidth, 0);
    const bottom = this.y(low);
    const top = Math.min(this.y(high), bottom - least);
    const round = (pixel) => Math.round(pixel * 10) / 10;
    return `M${round(a)} ${round(bottom)}H${round(b + wider)}L${round(d + wider)} ${round(top)}H${round(c)}z`;
  }
}

// The columns that a shape covers at an address.
function spanAt({ bottom, top, low, high }, address) {
  const share = clamp((address - low) / (high - low), 0, 1);
  return [bottom[0] + (top[0] - bottom[0]) * share, bottom[1] + (top[1] - bottom[1]) * share];
}

const text = (x, y, content, style = "label") => svg("text", { class: style, x, y }, content);
const fitting = (labels, width) => labels.find((label) => label.length * LETTER_WIDTH <= width - 6);
const box = (style, x, y, width, height, more) => svg("rect", { class: style, x, y, width, height, ...more });

function paint(panel, shapes, matches, at, clipId) {
  const visible = shapes.filter((shape) => at.shows(shape));
  const matching = matches ? visible.filter((shape) => matches.has(shape.buffer)) : visible;
  const others = matches ? visible.filter((shape) => !matches.has(shape.buffer)) : [];
  const clip = box("", at.left - 1, at.top - 1, at.right - at.left + 2, at.bottom - at.top + 2);
  return [
    box("paper", 0, 0, at.width, at.height),
    svg("clipPath", { id: clipId }, clip),
    svg("g", {}, ...paintLanes(at), ...paintAddresses(panel, at)),
    svg("g", { "clip-path": `url(#${clipId})` },
      svg("g", { class: "dimmed", opacity: 0.2 }, ...paintShapes(others, at)),
      svg("g", { class: "matching" }, ...paintShapes(matching, at, matches ? 2 : undefined)),
      svg("g", {}, ...paintLabels(matching, at))),
    svg("g", {}, ...paintLimits(panel, at), ...paintOccupied(panel, at), ...paintTimes(panel, at)),
  ];
}

function* paintShapes(shapes, at, least) {
  const layers = new Map();
  for (const shape of shapes) {
    const { kind, size } = buffers[shape.buffer];
    const thin = Math.min((shape.end - shape.start) * at.columnWidth, size * at.byteHeight) < THINNEST_OUTLINED;
    const style = kind + (thin ? ` thin tone-${shape.buffer % 3}` : shape.nested ? " nested" : "");
    if (!layers.has(style)) layers.set(style, []);
    layers.get(style).push(at.outline(shape, least));
  }
  const spilled = shapes.filter((shape) => buffers[shape.buffer].spilled_from);
  const styled = [...layers].map(([style, outlines]) => [`shape ${style}`, outlines]);
  for (const [style, outlines] of [...styled, ["spilled", spilled.map((shape) => at.outline(shape, least))]]) {
    for (let first = 0; first < outlines.length; first += SHAPES_IN_A_PATH) {
      const d = outlines.slice(first, first + SHAPES_IN_A_PATH).join("");
      yield svg("path", { class: style, d });
    }
  }
}

// From the topmost shape down, leaving out a label that another would cover.
function* paintLabels(shapes, at) {
  const taken = [];
  for (const shape of shapes.toReversed()) {
    const bottom = Math.min(at.y(shape.low), at.bottom);
    const top = Math.max(at.y(shape.high), at.top);
    if (bottom - top < LINE_HEIGHT) continue;
    const middle = (top + bottom) / 2;
    const [left, right] = spanAt(shape, at.address(middle)).map((column) => at.clampedX(column));
    const buffer = buffers[shape.buffer];
    const name = nameOf(buffer);
    const size = `${commas(buffer.size)} bytes`;
    const remark = buffer.spilled_from ? "spilled" : buffer.scope;
    const lines = [
      fitting([name, name.slice(Math.max(name.lastIndexOf("#"), 0))], right - left),
      fitting([remark ? `${size}, ${remark}` : size, size, shortSize(buffer.size)], right - left),
      fitting([buffer.type ?? ""], right - left),
    ].filter(Boolean).slice(0, Math.floor((bottom - top) / LINE_HEIGHT));
    const x = (left + right) / 2;
    const width = Math.max(0, ...lines.map((line) => line.length)) * LETTER_WIDTH;
    const height = lines.length * LINE_HEIGHT;
    const covers = (other) => Math.abs(other.x - x) < (other.width + width) / 2
      && Math.abs(other.middle - middle) < (other.height + height) / 2 - 1;
    if (!lines.length || taken.some(covers)) continue;
    taken.push({ x, middle, width, height });
    yield* lines.map((line, number) => text(x, middle - height / 2 + 10.5 + number * LINE_HEIGHT, line));
  }
}

function* paintLanes(at) {
  for (const [row, lane] of chart.lanes.entries()) {
    const y = at.top - 2 - LANE_HEIGHT * (chart.lanes.length - row);
    yield text(at.left - 7, y + 12, lane.name, "axis end");
    for (const band of lane.bands) {
      const x = at.clampedX(band.start);
      const width = at.clampedX(band.end) - x;
      if (width < 1) continue;
      if (lane.name === "stream") yield box("wash", x, at.top, width, at.bottom - at.top);
      yield box("band", x, y, width, 16, { rx: 3 });
      if (band.level) yield box("level", x, y + 16 * (1 - band.level), width, 16 * band.level);
      yield text(x + width / 2, y + 12, fitting(band.labels, width), "middle");
    }
  }
}

function* paintAddresses(panel, at) {
  const { low, high } = at.view;
  const stride = 2 ** Math.max(Math.ceil(Math.log2(36 / at.byteHeight)), 0);
  const highest = panel.capacity > panel.top ? Math.min(high, panel.size) : high;
  // Round numbers are short in K or M; close up, only the address itself tells ticks apart.
  const name = stride * 64 >= high ? (address) => shortSize(address, 2) : hex;
  for (let tick = Math.ceil(low / stride); tick * stride <= highest; tick++) {
    const y = at.y(tick * stride);
    yield svg("path", { class: "grid", d: `M${at.left} ${y}H${at.right}` });
    yield text(at.left - 7, y + 4, name(tick * stride), "axis end address");
  }
}

function* paintLimits(panel, at) {
  let floor = 0;
  for (const { kind, label, value } of panel.limits) {
    const address = Math.min(value, panel.top);
    if (address < at.view.low || address > at.view.high) continue;
    const y = Math.max(at.y(address), floor);
    yield svg("path", { class: `limit ${kind}`, d: `M${at.left} ${at.y(address)}H${at.right + 4}` });
    yield text(at.right + 8, y, value > panel.top ? `${label} ↑` : label, `limit-name ${kind}`);
    yield text(at.right + 8, y + LINE_HEIGHT, commas(value), "axis");
    floor = y + 2.4 * LINE_HEIGHT;
  }
}

// The bytes in use, under the map. Where columns share a pixel, the fullest is shown.
function* paintOccupied(panel, at) {
  if (panel.peak === null) return;
  const most = panel.occupied[panel.peak];
  const stride = Math.ceil(1 / at.columnWidth);
  const end = Math.min(at.view.end, timedColumns);
  let d = `M${at.left} ${at.axis}`;
  for (let column = Math.floor(at.view.start); column < end; column += stride) {
    const used = panel.occupied.slice(column, column + stride).reduce((a, b) => Math.max(a, b));
    d += `V${(at.axis - STRIP_HEIGHT * used / most).toFixed(1)}H${at.clampedX(column + stride).toFixed(1)}`;
  }
  yield svg("path", { class: "shape constant", d: `${d}V${at.axis}z` });
  yield text(at.left - 7, at.axis - 12, "in use", "axis end");
  yield text(at.right + 8, at.axis - STRIP_HEIGHT + 8, "▼ peak", "limit-name capacity");
  yield text(at.right + 8, at.axis - STRIP_HEIGHT + 8 + LINE_HEIGHT, commas(most), "axis");
  const x = at.x(panel.peak + 0.5);
  if (x >= at.left && x <= at.right) {
    yield svg("path", { class: "peak", d: `M${x} ${at.axis - STRIP_HEIGHT}l5 -8h-10z` });
  }
}

function roundStride(least) {
  const power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function* paintTimes(panel, at) {
  const y = at.axis + 15;
  if (at.view.end > timedColumns) {
    yield text(at.right, y + LINE_HEIGHT, "no lifetimes: side by side", "axis end");
  }
  if (!timedColumns) return;
  yield text(at.left - 26, y, steps.length ? "step" : "time", "axis end");
  const shift = steps.length ? 0.5 : 0;
  const first = Math.ceil(at.view.start - shift);
  const end = Math.min(at.view.end - shift, timedColumns);
  const room = Math.max(times[0].length, times.at(-1).length) * LETTER_WIDTH + (steps.length ? 8 : 30);
  const stride = roundStride(room / at.columnWidth);
  for (let column = Math.ceil(first / stride) * stride; column < end; column += stride) {
    yield text(at.x(column + shift), y, times[column], "axis middle time");
  }
  if (!steps.length || panel.constant) return;
  const sparse = roundStride(LINE_HEIGHT / at.columnWidth);
  for (let column = Math.ceil(first / sparse) * sparse; column < end; column += sparse) {
    const transform = `translate(${at.x(column + shift) + 3} ${y + 12})rotate(-50)`;
    yield svg("text", { class: "axis end small", transform }, shorten(steps[column].title, 21));
  }
}
