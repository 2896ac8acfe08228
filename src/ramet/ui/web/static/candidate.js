// The panel for one candidate, which also compares it with any other.

const TABS = [["diff", "Diff"], ["brief", "Brief"], ["transcript", "Transcript"], ["samples", "Samples"]];
const panelChoice = { tab: "diff" };

function candidatePanel(id, against) {
  const [head, controls, body] = [slot(), slot(), h("div.stack")];
  const other = h("input", { size: 12, required: true, "aria-label": "Compare with", placeholder: "Another id" });
  const onsubmit = (event) => {
    event.preventDefault();
    const wanted = other.value.trim();
    const found = [...run.rows.values()].find((row) => [row.id, row.label?.toLowerCase()].includes(wanted.toLowerCase()));
    if (found) openCandidate(id, found.id);
    else toast(`There is no candidate ${wanted}.`, true);
  };
  const comparing = h("form.row", { onsubmit }, other, h("button", "Compare"));
  if (against) panelChoice.tab = "diff";
  let loaded = {};

  function update() {
    const row = run.rows.get(id);
    patch(head, candidateHead(row));
    patch(controls, choices("Show", TABS, panelChoice.tab, (value) => (panelChoice.tab = value)));
    if (panelChoice.tab !== loaded.tab) patch(body, empty("Loading…"));
    if (panelChoice.tab !== loaded.tab || row.outcome !== loaded.outcome) load(row);
  }

  async function load(row) {
    const request = (loaded = { tab: panelChoice.tab, outcome: row.outcome });
    const content = await candidateTab(row, against).catch(failure);
    if (request === loaded) patch(body, content);
  }
  return { element: h("div.stack", head, h("div.row", controls, h("span.grow"), comparing), body), update };
}

const failure = (error) => empty(prose(error.message));

function candidateHead(row) {
  const step = (by, label, sign) => h("button.icon", { "aria-label": label, title: label, disabled: !neighbour(row.id, by), onclick: () => openCandidate(neighbour(row.id, by)) }, sign);
  const close = h("button.icon", { "aria-label": "Close", title: "Close (Esc)", autofocus: true, onclick: () => byId("panel").close() }, "✕");
  const title = h("div.row", h("h2", { id: "panel-title" }, row.id), outcomePill(row.outcome), row.id === run.best && h("span.soft", "the run's best"),
    h("span.grow"), step(-1, "Previous candidate", "‹"), step(1, "Next candidate", "›"), close);
  const actions = present([candidateActions(row)]);
  const change = run.words.changes.rows.find(({ id }) => id === row.id);
  return [
    title, row.summary && h("p", row.summary), row.reason && h(`p.notice.reason.${family(row.outcome)}`, row.reason),
    facts([
      ...Object.entries(row.metrics).map(([name, value]) => [name, h("b", figure(value))]),
      ["The search's estimate", change?.estimate],
      [row.parents.length > 1 ? "Parents" : "Parent", row.parents.length > 0 && spaced(row.parents.map(candidateLink))],
      ["Changes", row.stack?.length > 0 && spaced(row.stack.map(candidateLink))],
      ["Generation", row.generation], ["Seat", row.seat], ["Operator", row.move ? `${row.operator} (${row.move})` : row.operator],
      ["Direction", row.direction], ["From the call of", row.call && row.call !== row.id && candidateLink(row.call)],
      ["Target", row.target], ["Cost", row.usd != null && dollars(row.usd)], ["Synergy ratio", row.synergy && ratio(row.synergy.ratio)],
    ]),
    proofOf(row), actions.length > 0 && h("div.row", { "data-key": "actions" }, actions),
  ];
}

function neighbour(id, by) {
  const ids = [...run.rows.keys()];
  return ids[ids.indexOf(id) + by];
}

async function candidateTab(row, against) {
  const { tab } = panelChoice;
  if (tab === "diff") return diffTab(row, against);
  const detail = await fetchDetail(row.id);
  if (tab === "samples") return samplesTab(detail);
  const text = (attempt) => attempt[tab === "brief" ? "prompt" : "transcript"];
  const shown = (attempt) => (text(attempt) ? h("pre", text(attempt)) : empty(row.seat ? `There is no ${tab}.` : "No seat wrote this candidate."));
  return byAttempt(detail.attempts, shown) ?? empty("No seat was called for this candidate.");
}

function byAttempt(attempts, shown) {
  if (attempts.length < 2) return attempts.length ? shown(attempts[0]) : null;
  return attempts.map((attempt, n) => h("details", { open: n === attempts.length - 1 },
    h("summary", `Attempt ${n} `, attempt.stage && outcomePill(attempt.outcome)), h("div.stack.tight", attempt.reason && note(attempt.reason), shown(attempt))));
}

async function diffTab(row, against) {
  const old = against ?? row.parents[0];
  if (!old) return empty("This is where the run began. Compare it with any candidate.");
  const usual = [...new Set([...row.parents, "baseline", old])];
  const sides = h("div.row", h("span.soft", "Against"), choices("Against", named(usual), old, (value) => openCandidate(row.id, value)) ?? h("b", old));
  const proof = old === "baseline" && run.summary.proofs.findLast(({ candidate }) => candidate === row.id);
  const gone = proof && (proof.changes_removed.join(", ") || counted(proof.hunks_removed, "idle hunk"));
  const trimmed = proof?.hunks_removed > 0 && note(`As it went to the proof, with ${gone} trimmed away.`);
  const figures = against && comparison(run.rows.get(against), row);
  if (isReport && old !== "baseline" && !row.parents.includes(old)) {
    const each = async (id) => id !== "baseline" && [h("h3", `${id} against the baseline`), await fetchDiff("baseline", id).then(diffFiles, failure)];
    return [sides, figures, await each(old), await each(row.id)];
  }
  return [sides, figures, trimmed, await fetchDiff(old, row.id).then(diffFiles, failure)];
}

function comparison(before, after) {
  const gain = (name) => {
    if (!isMeasured(before) || !isMeasured(after)) return "–";
    const value = gainIn(name, before.metrics[name], after.metrics[name]);
    return h(`b.toned.${value > 0 ? "good" : value < 0 ? "bad" : "idle"}`, signed(value));
  };
  const columns = [["In the search", (name) => name, "prose"], ...[before, after].map((side) => [side.id, (name) => figure(side.metrics[name]), "number"]), ["Gain", gain, "number"]];
  return table(columns, objectiveNames());
}

const lineCounts = ({ added, removed }) => h("span.mono", h("span.toned.good", `+${added}`), " ", h("span.toned.bad", `−${removed}`));

function diffFiles({ files, more }) {
  const line = ([sign, before, after, pieces]) => h(`tr.${{ "+": "added", "-": "removed" }[sign] ?? ""}`,
    h("td.number", before), h("td.number", after), h("td.sign", sign),
    h("td", pieces.map(([style, text]) => (style ? h(`span.as-${style}`, text) : text))));
  const gap = () => h("tr.gap", h("td", { colspan: 4 }, "⋯"));
  const file = ({ path, notes, hunks, ...counts }) => h("section.file",
    h("div.row", h("b.mono", path), note(prose(notes.join(", "))), h("span.grow"), lineCounts(counts)),
    h("div.scroll", h("table.diff", h("tbody", hunks.map((hunk, n) => [n > 0 && gap(), hunk.map(line)])))));
  return files.length ? [files.map(file), more > 0 && note(`${counted(more, "more file")} changed.`)] : empty("The files are the same.");
}

function samplesTab({ id, measurements, cases }) {
  const values = (read) => objectiveNames().map((name) => [name, (row) => figure(read(row)[name]), "number"]);
  const steps = [
    ["Step", (row) => row.step], ["Of", (row) => (row.own ? h("b", id) : h("span.soft", "its rival or parent"))], ["Split", (row) => row.split],
    ["Status", (row) => (row.status === "ok" ? "ok" : h("span.pill.bad", row.status))],
    ...values((row) => row.metrics), ["Took", (row) => `${row.seconds.toFixed(2)} s`, "number"],
  ];
  const scores = Object.entries(cases);
  const most = 500;
  return [
    measurements.length ? table(steps, measurements) : empty("It was not measured by itself."),
    scores.length > 0 && [h("h3", "By case"), table([["Case", ([name]) => name, "prose"], ...values(([, metrics]) => metrics)], scores.slice(0, most))],
    scores.length > most && note(prose(`The first ${most} of ${whole(scores.length)}; \`ramet show ${id} --json\` has them all.`)),
  ];
}
