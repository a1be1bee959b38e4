// Saves what a map shows as a picture that explains itself, with a heading and a legend.

const MARGIN = 16;
const ROW_HEIGHT = 20;

// Sets groups of the given widths in rows, as words are set in lines. Returns their height too.
function flow(items, top, room) {
  let [x, y] = [MARGIN, top];
  const nodes = items.map(({ width, children }) => {
    if (x > MARGIN && x + width > room - MARGIN) [x, y] = [MARGIN, y + ROW_HEIGHT];
    const node = svg("g", { transform: `translate(${x} ${y})` }, ...children);
    x += width + 12;
    return node;
  });
  return { nodes, bottom: y + ROW_HEIGHT };
}

function legendOf(panel) {
  const entries = [...document.querySelectorAll("#legend li")].filter((entry) => panel.marks.includes(entry.dataset.mark));
  return entries.map(({ firstChild, textContent }) => ({
    width: 29 + textContent.trim().length * LETTER_WIDTH,
    children: [...firstChild.cloneNode(true).children, text(29, 11, textContent.trim(), "")],
  }));
}

function picture(panel, canvas, { width, height }, title) {
  const heading = shorten(title, Math.floor((width - 2 * MARGIN) / 9));
  const line = panel.facts.join(" · ");
  const fact = (content) => ({ width: content.length * LETTER_WIDTH, children: [text(0, 11, content, "axis")] });
  const above = flow((fitting([line], width - 2 * MARGIN) ? [line] : panel.facts).map(fact), 32, width);
  const below = flow(legendOf(panel), above.bottom + height, width);
  const whole = below.bottom + 6;
  const map = [...canvas.cloneNode(true).children].slice(0, -1); // the last follows the pointer
  return svg("svg", { class: "snugfit", width, height: whole, viewBox: `0 0 ${width} ${whole}`, role: "img" },
    svg("title", {}, `Memory map of ${title}`),
    svg("style", {}, document.getElementById("map-style").textContent),
    document.querySelector("#patterns defs").cloneNode(true),
    box("paper", 0, 0, width, whole),
    text(MARGIN, 24, heading, "heading"),
    ...above.nodes,
    svg("g", { transform: `translate(0 ${above.bottom})` }, ...map),
    ...below.nodes);
}

function savePicture(panel, canvas, at) {
  const name = document.querySelector("h1").textContent;
  const root = picture(panel, canvas, at, `${name}: ${panel.name}`);
  // XML has no way to write most control characters.
  const source = new XMLSerializer().serializeToString(root).replace(/[^\P{C}\n]/gu, "\ufffd");
  const href = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
  html("a", { href, download: `${name}-${panel.name}.svg` }).click();
  URL.revokeObjectURL(href);
}
