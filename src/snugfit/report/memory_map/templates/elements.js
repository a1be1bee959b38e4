// The chart, and the only ways in which its text enters the page: as text nodes.

const chart = JSON.parse(document.getElementById("chart").textContent);
const { buffers, steps, times } = chart;
const timedColumns = Math.max(times.length - 1, 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

// The parser knows SVG's namespace, so the page need name no address at all.
const SVG = document.getElementById("patterns").namespaceURI;
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

const swatch = ({ kind, spilled_from }) =>
  svg("svg", { class: "swatch", width: 14, height: 14, "aria-hidden": true },
    svg("path", { class: `shape ${kind}`, d: "M1 1h12v12H1z" }),
    spilled_from && svg("path", { class: "spilled", d: "M1 1h12v12H1z" }));

const commas = new Intl.NumberFormat("en-US").format;
const hex = (address) => `0x${address.toString(16).padStart(4, "0")}`;
const nameOf = (buffer) => buffer.label ?? buffer.id;
const stepName = ({ model, title }) => model ? `${model}: ${title}` : title;
const columnName = (column) => `${steps.length ? "step" : "time"} ${times[column]}`;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function shortSize(size, decimals = 1) {
  const power = Math.floor(Math.log2(Math.max(size, 1)) / 10);
  return Number((size / 1024 ** power).toFixed(decimals)) + " KMGTPE"[power].trim();
}

// The part of the window that neither the search nor a narrow window's details can cover.
function clearArea() {
  const root = document.documentElement;
  const top = Math.max(...[...document.querySelectorAll("nav, #finder")].map((bar) => bar.offsetHeight));
  const bottom = root.clientHeight - (parseFloat(getComputedStyle(root).scrollPaddingBottom) || 0);
  return { top, bottom };
}

const shorten = (text, length) =>
  text.length <= length ? text : `${text.slice(0, length - 7)}…${text.slice(-6)}`;
