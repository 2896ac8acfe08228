// The pieces that views share.

const card = (title, controls, ...body) => h("section.card.stack", { "data-key": title, "aria-label": title }, h("div.row", h("h2", title), controls), body);
const empty = (message) => h("p.empty", message);
const note = (...message) => h("p.soft.small", message);
const outcomePill = (outcome) => h(`span.pill.${family(outcome)}`, outcome);
const statePill = (state) => h(`span.pill.${STATE_TONES[state] ?? "idle"}.${state === "running" ? state : ""}`, state);
const facts = (pairs) => h("dl.facts", pairs.filter(([, value]) => value || value === 0).map(([name, value]) => h("div", { "data-key": name }, h("dt", name), h("dd", value))));
const spaced = (items) => items.flatMap((item, n) => (n ? [", ", item] : [item]));
const button = (label, onclick, kind = "") => h(`button.${kind}`, { type: "button", "data-key": label, onclick }, label);

function meter(share, tone = "") {
  return h(`div.meter.${tone}`, h("span", { style: `width: ${Math.max(0, Math.min(1, share)) * 100}%` }));
}

/** A function from a value to its place on a bar, in percent. The bar covers these values and zero. */
function scaleFor(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const margin = (most - least) * 0.04 || 1;
  return (value) => ((value - least + margin) / (most - least + 2 * margin)) * 100;
}

function intervalBar(gain, interval, place) {
  const [low, high] = interval ?? [gain, gain];
  const tone = !interval ? "idle" : low > 0 ? "good" : high < 0 ? "bad" : "undecided";
  return h(`div.interval.${tone}`, { "aria-hidden": "true" }, h("span.axis"),
    h("span.zero", { style: `left: ${place(0)}%` }),
    h("span.range", { style: `left: ${place(low)}%; width: ${place(high) - place(low)}%` }),
    h("span.point", { style: `left: ${place(gain)}%` }));
}

const runLink = (id) => (isReport ? id : h("a", { href: addressWith({ run: id }) }, id));

function candidateLink(id) {
  return run.rows.has(id) ? h("a.id", { href: hashFor({ candidate: id, against: null }) }, id) : id;
}

/** Buttons of which one is pressed. `options` are pairs of value and label. */
function choices(label, options, chosen, choose) {
  if (options.length < 2) return null;
  const buttons = options.map(([value, text]) =>
    h("button", { type: "button", "aria-pressed": String(value === chosen), onclick: () => { choose(value); draw(); } }, text));
  return h("div.choices", { role: "group", "aria-label": label }, buttons);
}

function menu(label, options, chosen, choose) {
  const onchange = (event) => { choose(event.target.value); draw(); };
  return h("select", { "aria-label": label, "data-key": label, onchange }, options.map(([value, text]) => h("option", { value, "data-key": value, selected: value === chosen }, text)));
}

const named = (names) => names.map((name) => [name, name]);

/** Each column is a heading, a function from row to cell, and perhaps classes. `opens` names a row's candidate. */
function table(columns, rows, opens) {
  const shown = columns.filter(Boolean);
  const line = (row) => {
    const cells = shown.map(([, cell, kind = ""]) => h(`td.${kind}`, cell(row)));
    const onclick = (event) => event.target.closest("a, button") || String(getSelection()) || openCandidate(opens(row));
    const key = { "data-key": row.id ?? row.job ?? row.name ?? row.text };
    return opens ? h("tr.link", { ...key, onclick }, cells) : h("tr", key, cells);
  };
  const headings = shown.map(([heading, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, heading));
  return h("div.scroll", h("table", h("thead", h("tr", headings)), h("tbody", rows.map(line))));
}

/** The first line of a reason. If a program's output follows, also the line that was searched for, or else the last. */
function gist({ reason, earlier = "" }, words) {
  const [head, ...rest] = reason.trim().split("\n");
  const hits = (line) => words.filter((word) => line.toLowerCase().includes(word)).length;
  const found = [...rest, ...earlier.split("\n")].reduce((best, line) => (hits(line) > hits(best) ? line : best), "");
  const line = `${head} ${found || (head.endsWith(":") && rest.at(-1)) || ""}`.trim();
  return line.length > 240 ? `${line.slice(0, 239)}…` : line;
}

function candidateTable(rows, { brief = false, words = [] } = {}) {
  const story = (row) => [row.summary && h("div", row.summary), !(brief && row.summary) && h("div.soft.small", gist(row, words))];
  const columns = [
    ["Candidate", (row) => h("div.row", candidateLink(row.id), row.id === run.best && h("span.soft.small", "best"))],
    ["Outcome", (row) => outcomePill(row.outcome)],
    ...objectiveNames().slice(0, brief ? 1 : undefined).map((name) => [name, (row) => figure(row.metrics[name]), "number"]),
    !brief && ["Seat", (row) => row.seat ?? "–", "wide-only"],
    !brief && ["Operator", (row) => row.operator ?? "–", "wide-only"],
    !brief && ["Parents", (row) => spaced(row.parents.map(candidateLink)), "wide-only"],
    ["What happened", story, "prose.fill.story"],
  ];
  return table(columns, rows, (row) => row.id);
}

function pager(page, pages, turn, words = ["Previous", "Next"]) {
  const step = (by, label) =>
    h("button", { disabled: page + by < 0 || page + by >= pages, onclick: () => { turn(page + by); draw(); } }, label);
  return pages > 1 && h("div.row", step(-1, words[0]), step(1, words[1]), note(`Page ${page + 1} of ${whole(pages)}`));
}
