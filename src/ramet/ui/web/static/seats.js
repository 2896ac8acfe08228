// Seats, targets and dimensions, with their winners.

function seats() {
  const element = h("div.stack");
  const update = () => {
    const { seats, targets, dimensions, assembly, outcomes } = run.summary;
    fill(element, [seats, targets, dimensions, assembly, outcomes], () => [seatsCard(), targetsCard(), dimensionsCard(), synergyCard()]);
  };
  return { element, update };
}

const entries = (rows) => Object.entries(rows).map(([name, row]) => ({ ...row, name }));
const winner = (id) => (id ? candidateLink(id) : "–");
const ratio = (value) => (value == null ? "–" : value.toFixed(2));

function holdNotice(name) {
  const until = new Date(run.summary.seats[name].held_until * 1000).toLocaleTimeString();
  return h("p.notice.screened", `${name} is held until ${until}: ${run.holds[name]}`);
}

function seatsCard() {
  const [rows, [first], best] = [entries(run.summary.seats), objectiveNames(), new Map()];
  for (const row of candidates().filter((row) => row.outcome === "accepted" && isMeasured(row))) {
    const rival = best.get(row.seat);
    if (!rival || gainIn(first, rival.metrics[first], row.metrics[first]) > 0) best.set(row.seat, row);
  }
  const tokens = (seat) => Object.values(seat.tokens).reduce((sum, count) => sum + count, 0);
  const columns = [
    ["Seat", (seat) => [h("b", seat.name), h("div.soft.small", [seat.kind, seat.model].filter(Boolean).join(", "))], "prose"],
    ["Accepted", (seat) => h("div.row", meter(seat.accepted / (seat.tries || 1)), `${whole(seat.accepted)} of ${whole(seat.tries)}`)],
    ["Winner", (seat) => winner(best.get(seat.name)?.id)],
    [`Gain in ${first ?? "score"}`, (seat) => figure(seat.gain), "number.wide-only"],
    ["Calls", (seat) => whole(seat.calls), "number.wide-only"],
    ["Tokens", (seat) => (tokens(seat) ? whole(tokens(seat)) : "–"), "number.wide-only"],
    ["Cost", (seat) => dollars(seat.usd), "number"],
  ];
  return card("Seats", null, table(columns, rows), rows.filter((seat) => seat.held_until).map((seat) => holdNotice(seat.name)));
}

function targetsCard() {
  const rows = entries(run.summary.targets);
  const aim = (action, target) => h("button", { "aria-label": `${capital(action)} ${target.name}`, onclick: () => steer(action, target.name) }, capital(action));
  const columns = [
    ["Target", (target) => [h("b", target.name), h("div.soft.mono", [target.file, target.function].filter(Boolean).join(": "))], "prose"],
    ["State", (target) => [statePill(target.state), target.successors.length > 0 && note(`succeeded by ${target.successors.join(", ")}`)]],
    ["Winner", (target) => winner(target.winner)],
    ["Tickets", (target) => whole(target.tickets), "number.wide-only"],
    !isReport && ["Steer", (target) => target.state !== "lost" && h("div.row.end", aim("boost", target), target.state !== "frozen" && aim("freeze", target)), "number"],
  ];
  return rows.length > 0 && card("Targets", null, table(columns, rows));
}

function dimensionsCard() {
  const [rows, { assembly }] = [entries(run.summary.dimensions), run.summary];
  const own = (part, text, hash = "") => (part.run && !isReport ? h("a.id", { href: addressWith({ run: part.run }) + hash }, text) : h("b", text));
  const columns = [
    ["Dimension", (part) => [own(part, part.name), part.reason && note(part.reason)], "prose"],
    ["Tier", (part) => part.tier, "wide-only"],
    ["State", (part) => statePill(part.state)],
    ["Winner", (part) => (part.winner ? own(part, part.winner, `#overview?candidate=${encodeURIComponent(part.winner)}`) : "–")],
    ["Gain", (part) => figure(part.gain), "number"],
    ["Proposals", (part) => whole(part.proposals), "number.wide-only"],
  ];
  const assembled = assembly && [
    facts([["Assembly", candidateLink(assembly.candidate)], ["Holds", assembly.parts.join(", ") || "no part"],
      ["Combined gain", figure(assembly.combined)], ["Best single part", figure(assembly.best_single)], ["Synergy ratio", h("b", ratio(assembly.ratio))]]),
    assembly.fell_back && note("The whole did not beat fewer parts, so the assembly fell back to those."),
  ];
  return rows.length > 0 && card("Dimensions", null, table(columns, rows), assembled);
}

function synergyCard() {
  const rows = candidates().filter((row) => row.synergy).sort((a, b) => (b.synergy.ratio ?? 0) - (a.synergy.ratio ?? 0));
  const columns = [
    ["Candidate", (row) => candidateLink(row.id)],
    ["Parents", (row) => spaced(row.parents.map(candidateLink))],
    ["Outcome", (row) => outcomePill(row.outcome), "wide-only"],
    ["Combined gain", (row) => figure(row.synergy.combined), "number.wide-only"],
    ["Best parent's", (row) => figure(row.synergy.best_single), "number.wide-only"],
    ["Synergy ratio", (row) => h("b", ratio(row.synergy.ratio)), "number"],
  ];
  const meaning = `Above 1, a combination gains more than its best parent.${rows.length > 12 ? ` These are the top 12 of ${whole(rows.length)}.` : ""}`;
  return rows.length > 0 && card("Combinations", null, table(columns, rows.slice(0, 12), (row) => row.id), note(meaning));
}
