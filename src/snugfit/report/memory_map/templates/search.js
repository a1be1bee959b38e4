// Which buffers a search finds, and in what order.

const lower = (texts) => texts.filter(Boolean).map((each) => each.toLowerCase());

const searchTerms = buffers.map((buffer) => {
  const users = (buffer.steps ?? []).map((step) => steps[step]);
  return {
    names: lower([buffer.id, buffer.label, ...buffer.aliases ?? []]),
    users: lower([...new Set(users.flatMap((step) => [step.title, stepName(step)]))]),
    // These match only from their start, so that "sram" does not find all of "psram".
    groups: lower([buffer.pool, buffer.kind, buffer.scope, buffer.spilled_from && "spilled"]),
  };
});

// Best first. An operator's type counts as its whole name: "ADD" for "ADD #3".
function searchTests(query) {
  const needle = query.toLowerCase();
  return [
    (_, buffer) => buffer.id === query || buffer.aliases?.includes(query),
    ({ names }) => names.includes(needle),
    ({ users, groups }) => groups.includes(needle) || users.some((user) => user === needle || user.startsWith(`${needle} #`)),
    ({ names }) => names.some((name) => name.startsWith(needle)),
    ({ names, users, groups }) =>
      [...names, ...users].some((term) => term.includes(needle)) || groups.some((group) => group.startsWith(needle)),
  ];
}

// Equally good matches keep their places in `order`.
function findBuffers(query, order) {
  const tests = searchTests(query);
  const ranks = tests.map(() => []);
  for (const index of order) ranks[tests.findIndex((test) => test(searchTerms[index], buffers[index]))]?.push(index);
  return ranks.flat();
}
