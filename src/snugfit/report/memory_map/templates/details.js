// What the tooltip and the side panel both say of a buffer.

const LINK_CAPTIONS = {
  overlap: { first: "Gives its rows to", second: "Takes the rows of" },
  "in-place": { first: "Overwritten by", second: "In place of" },
  view: { first: "Shares bytes with", second: "Shares bytes with" },
};

function facts(rows) {
  const known = Object.entries(rows).filter(([, value]) => value);
  return html("dl", { class: "facts" }, ...known.flatMap(([name, value]) =>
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

// `more` holds further facts.
function bufferDetails(index, more = {}) {
  const buffer = buffers[index];
  const { offset, size } = buffer;
  const whole = buffer.kind === "ring" ? `, for a tensor of ${commas(buffer.tensor_size)}` : "";
  return [
    html("h3", {}, swatch(buffer), " ", nameOf(buffer)),
    buffer.label && html("p", { class: "muted id" }, shorten(buffer.id, 200)),
    facts({
      "Also called": buffer.aliases?.slice(1).join(", "),
      Kind: [buffer.kind, buffer.type].filter(Boolean).join(", "),
      Pool: buffer.pool + (buffer.spilled_from ? `, spilled from ${buffer.spilled_from}` : ""),
      Size: `${commas(size)} bytes${whole}`,
      Offset: commas(offset) + (size ? ` (${hex(offset)} to ${hex(offset + size - 1)})` : ""),
      Alignment: buffer.alignment && commas(buffer.alignment),
      Scope: buffer.scope,
      Quantization: buffer.quantization,
      [steps.length ? "Live in steps" : "Live"]: buffer.lifetime,
      ...more,
    }),
  ];
}
