// The run's changes: those of the best candidate, and those that were left out.

const LEFT_OUT_AT_FIRST = 5;

const changesIn = (state) => run.words.changes.rows.filter((row) => row.state === state);

function stackCard() {
  const { candidate, proof } = run.summary;
  const { changes, trimmed, has_shares: hasShares } = run.words;
  const rows = changesIn("kept");
  if (!rows.length) return null;
  const link = h("a", { href: hashFor({ candidate, against: "baseline" }) }, "Read the diff");
  return card(proof ? "What changed" : "Kept so far", link, changeList(rows), trimmed && note(`${trimmed} before the proof.`),
    hasShares && hunkTable(proof), note(prose(changes.note)),
    isReport && canLeaveOut() && note(prose("To leave one out and prove the rest again: `ramet prove --without ID`")));
}

const canLeaveOut = () => isAtRest() && changesIn("kept").length > 1;

function leaveOutButton({ id }) {
  const question = `Leave out ${id}, and prove the rest again? That runs your evaluator in a new run. This run and its branch stay as they are.`;
  return h("button", { type: "button", "aria-label": `Leave out ${id}`, onclick: () => confirm(question) && steer("leave-out", id) }, "Leave out");
}

/** In a run that proves an earlier result again: the changes of that result that it lacks. */
function leftOutCard() {
  const rows = run.summary.rebase?.left_out ?? [];
  const columns = [["Id", (row) => candidateLink(row.id)], ["The author's summary", (row) => [row.summary, note(prose(row.reason))], "prose.fill"]];
  return rows.length > 0 && card("Left out", null, table(columns, rows));
}

function undecidedCard() {
  const rows = changesIn("undecided").sort((a, b) => (b.effect ?? 0) - (a.effect ?? 0));
  const [first, rest] = [rows.slice(0, LEFT_OUT_AT_FIRST), rows.slice(LEFT_OUT_AT_FIRST)];
  return rows.length > 0 && card("Still undecided", h("span.soft", counted(rows.length, "change")),
    note("These are left out for now, since their effects are too small to tell. More evaluations may settle them."),
    changeList(first), rest.length > 0 && h("details", h("summary", `${rest.length} more`), changeList(rest, { headed: false })), leftOutNotes());
}

function droppedCard() {
  const rows = changesIn("dropped");
  if (!rows.length || !hasSearch()) return null;
  const list = h("details", { open: !run.summary.candidate && !isLive() }, h("summary", counted(rows.length, "change")), changeList(rows));
  return card("Dropped", null, list, !changesIn("undecided").length && leftOutNotes());
}

function leftOutNotes() {
  const { more, note: caption } = run.words.changes;
  return [more && note(prose(more)), !changesIn("kept").length && note(prose(caption))];
}

/** Each change with its effect drawn. Kept and undecided ones share a scale, which a large loss would only squeeze. */
function changeList(rows, { headed = true } = {}) {
  const alike = rows[0].state === "dropped" ? rows : [...changesIn("kept"), ...changesIn("undecided")];
  const scale = scaleFor(alike.flatMap((row) => row.interval ?? row.effect ?? []));
  const line = (row) => h("div.change", { role: "listitem", "data-key": row.id },
    candidateLink(row.id),
    h("div", row.summary, row.reason && note(row.reason)),
    h("div.effect", row.effect != null && intervalBar(row.effect, row.interval, scale), h("div.soft.small", row.estimate)),
    h("div.action", row.state === "kept" && canLeaveOut() && !isReport && leaveOutButton(row)));
  const heading = h("div.change.soft.small", { "aria-hidden": "true" }, h("span", "Id"), h("span", "The author's summary"),
    h("span.effect", "The search's estimate (right is better)"));
  return h("div.changes", { role: "list" }, headed && heading, rows.map(line));
}

function hunkTable(proof) {
  const roles = { needed: "needed by the rest", untested: "not tested alone" };
  const share = ({ role, share }) => (roles[role] ? h("span.soft", roles[role]) : h("div.row", meter(share ?? 0), `${whole((share ?? 0) * 100)}%`));
  const columns = [
    ["Hunk", (hunk) => h("span.mono", hunk.line ? `${hunk.path}:${hunk.line}` : hunk.path), "prose.fill"],
    ["Lines", lineCounts, "wide-only"], ["Share of the search's gain", share],
  ];
  const hunks = [...proof.hunks].sort((a, b) => (b.share ?? -1) - (a.share ?? -1));
  return [table(columns, hunks.slice(0, 8)), hunks.length > 8 && note(`${whole(hunks.length - 8)} more not listed.`)];
}
