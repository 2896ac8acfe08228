// The verdict, what was spent, and progress against the baseline.

const progressChoice = { by: "proposals", objective: null, scale: "linear" };

function overview() {
  const [top, controls, legend, bottom] = [slot(), slot(), h("div.row.legend"), h("div.columns")];
  const plot = chart("Each candidate's result against the baseline. The Candidates view lists the same.");
  const progress = card("Progress", controls, plot.element, legend);

  function update() {
    const { summary } = run;
    fill(top, [summary, run.halt], () => [h("h1.goal", run.goal), verdictCard(), notices(), benchmarksCard(), behaviourCard(), spendTiles()]);
    fill(bottom, [run.seq, summary.activities, summary.state], () => [activityCard(), changesCard(), ideasCard(), latestCard()]);
    progress.hidden = !objectiveNames().length;
    if (progress.hidden) return;
    progressChoice.objective ??= objectiveNames()[0];
    fill(controls, [progressChoice, run.now[2] > 0], progressControls);
    fill(legend, summary.outcomes, () => outcomeLegend(candidates()));
    plot.show(progressChoice, progressFigure);
  }
  return { element: h("div.stack", top, progress, bottom), update };
}

function verdictCard() {
  const { verdict, candidate, proof, objectives, state, branch } = run.summary;
  const first = proof?.objective ?? objectiveNames()[0];
  const tone = { improved: "good", unproven: "screened" }[verdict] ?? "idle";
  const change = candidate && run.words.change[first].replace(/(?<=\d)x /, "× ");
  const [label, headline, sentence] = {
    improved: () => ["Improved", change, [candidateLink(candidate), " is proven better than the baseline."]],
    unproven: () => ["Unproven", "No proven gain", [candidateLink(candidate), ` ${proof?.requested ? "was tested at your request" : "led the search"}, but ${proof?.reason ?? "no proof has run. Run one with ramet prove"}.`]],
    unchanged: () => ["Unchanged", "No gain", `No candidate beat ${run.words.start}.`],
  }[verdict]?.() ?? (candidate
    ? ["Not yet proven", change, [candidateLink(candidate), " leads. These figures are from the search; the proof measures afresh."]]
    : ["Not yet proven", first ? "No gain yet" : "No baseline yet", first ? "The baseline leads." : `The run is ${state}, and preflight has not ended.`]);
  const take = branch && h("p.soft.small", "Take it with ", h("code", "ramet apply"), " or ", h("code", `git merge ${branch}`));
  const words = h("div.stack.tight", h("div", h(`span.pill.${tone}`, label)), h("p.headline", headline), h("p", sentence), take);
  const estimates = Object.entries(objectives).map(([name, row]) => estimate(name, row));
  return h("section.card.verdict", { "aria-label": "Verdict" }, words, h("div.stack.tight", estimates, run.words.method && note(run.words.method)));
}

function estimate(name, { baseline, value, gain, interval, direction }) {
  const [low, high] = interval ?? [gain, gain];
  const [least, most] = [Math.min(0, low), Math.max(0, high)];
  const margin = (most - least) * 0.06 || 1;
  const place = (x) => ((x - least + margin) / (most - least + 2 * margin)) * 100;
  const spread = !interval ? "no interval yet" : low === high ? "the same every time" : `95% interval ${figure(low)} to ${figure(high)}`;
  const tone = !interval ? "idle" : low > 0 ? "good" : high < 0 ? "bad" : "screened";
  const drawing = h(`div.interval.${tone}`, { "aria-hidden": "true" }, h("span.axis"),
    h("span.zero", { style: `left: ${place(0)}%` }),
    h("span.range", { style: `left: ${place(low)}%; width: ${place(high) - place(low)}%` }),
    h("span.point", { style: `left: ${place(gain)}%` }));
  const better = h("span.soft.small", `${direction === "max" ? "higher" : "lower"} is better`);
  const moved = Boolean(run.summary.candidate);
  const values = h("b", moved ? `${figure(baseline)} → ${figure(value)}` : figure(baseline));
  return h("div.stack.estimate", h("div.row", h("b", name), better, h("span.grow"), values),
    moved && [drawing, h("div.row.end.small", `Gain ${figure(gain)}, ${spread}`)]);
}

function benchmarksCard() {
  const { benchmarks } = run.words;
  if (!benchmarks) return null;
  const columns = [
    ["Benchmark", (row) => h("span.mono", row.name), "prose.fill"],
    ["Baseline", (row) => row.baseline, "number.wide-only"], ["Result", (row) => row.value, "number.wide-only"],
    ["Change", (row) => (row.slower ? h("span.pill.bad", row.change) : row.change)], ["Interval", (row) => row.interval, "wide-only"],
  ];
  return card("Benchmarks", null, h("p", benchmarks.verdict), table(columns, benchmarks.rows), benchmarks.more && note(benchmarks.more));
}

function behaviourCard() {
  const { behaviour } = run.words;
  if (!behaviour.length) return null;
  return card("Behaviour", null, behaviour.map((sentence) => h("p", sentence)));
}

function notices() {
  const { state, reason, warnings, sandbox } = run.summary;
  const [gap, ...unenforced] = sandbox.not_enforced;
  const resumable = ["stopped", "crashed"].includes(state) || (state === "paused" && !run.live);
  const held = run.releasable.slice(0, 8).map(candidateLink);
  return [
    resumable && h(`p.notice.${STATE_TONES[state]}`, `The run is ${state}${reason ? `: ${reason.replace(/\.$/, "")}` : ""}. `, h("code", "ramet resume"), " goes on with it."),
    held.length > 0 && h("p.notice.held", `${counted(run.releasable.length, "candidate")} in quarantine for you to review: `, spaced(held)),
    [...new Set(warnings)].map((warning) => h("p.notice.screened", warning)),
    gap && h("p.notice.screened", `${capital(gap)}. Not enforced: ${unenforced.join("; ")}.`),
  ];
}

function spendTiles() {
  const { spent, budget, forecast } = run.summary;
  const expected = (key, format) => forecast?.[key] != null &&
    note(`Forecast: about ${format(forecast[key])}${key === "minutes" && !forecast.seats_measured ? ", plus the seats' time" : ""}`);
  const tile = (label, key, format, remark) => h("section.card.stack.tile", note(label),
    h("p", h("b", format(spent[key])), budget[key] != null && h("span.soft", ` of ${format(budget[key])}`)),
    budget[key] > 0 && meter(spent[key] / budget[key]), expected(key, format), remark && note(remark));
  const unpriced = spent.usd != null && spent.unpriced_calls > 0 && `plus ${counted(spent.unpriced_calls, "call")} of unknown cost`;
  const minutes = (count) => (count >= 1.5 && count < 10 ? `${Number(count.toFixed(1))} min` : duration(count * 60));
  return h("div.tiles", tile("Proposals", "proposals", whole), tile("Evaluations", "evaluations", whole),
    tile("Time", "minutes", minutes), tile("Cost", "usd", dollars, unpriced));
}

function progressControls() {
  const choose = (key) => (value) => (progressChoice[key] = value);
  const axes = [["proposals", "Proposals"], ["time", "Time"], run.now[2] > 0 && ["dollars", "Dollars"]].filter(Boolean);
  const positive = run.summary.objectives[progressChoice.objective].baseline > 0;
  return [
    objectiveNames().length > 1 && menu("Objective", named(objectiveNames()), progressChoice.objective, choose("objective")),
    choices("Plot by", axes, progressChoice.by, choose("by")),
    positive && choices("Scale", [["linear", "Linear"], ["log", "Log"]], progressChoice.scale, choose("scale")),
  ];
}

function progressFigure() {
  const { objective, by } = progressChoice;
  const [title, unit] = by === "time" ? timeUnit(run.now[1]) : [by, 1];
  const along = (moment) => moment[["proposals", "time", "dollars"].indexOf(by)] / unit;
  const [x, y] = [(row) => along(row.at), (row) => row.metrics[objective]];
  const [rows, baseline, best] = [candidates(), y(run.rows.get("baseline")), run.rows.get(run.best)];
  const unmeasured = rows.filter((row) => !isMeasured(row));
  const leads = [...run.leads, [run.leads.at(-1)[0], run.now]];
  const end = along(run.now) || 1;
  const scale = baseline > 0 ? progressChoice.scale : "linear";
  const data = [
    line([0, end], [baseline, baseline], { color: colour("soft"), width: 1, dash: "4px,4px" }),
    line(leads.map(([, at]) => along(at)), leads.map(([id]) => y(run.rows.get(id))), { color: colour("good"), width: 2, shape: "hv" }),
    ...dots(rows.filter(isMeasured), x, y),
    ...dots(unmeasured, x, () => 0, { yaxis: "y2" }),
    ...(run.summary.candidate ? [ring(x(best), y(best))] : []),
  ];
  const height = scale === "log" ? Math.log10(baseline) : baseline;
  const side = run.summary.objectives[objective].direction === "min" ? "bottom" : "top";
  const layout = {
    xaxis: axis(title, { anchor: unmeasured.length ? "y2" : "y", range: [-0.01 * end, 1.025 * end], showgrid: false,
      tickprefix: by === "dollars" ? "$" : "", dtick: by === "proposals" && end < 8 ? 1 : undefined }),
    yaxis: axis(objective, { type: scale, domain: [unmeasured.length ? 0.13 : 0, 1] }),
    yaxis2: axis("", { domain: [0, 0.08], tickvals: [0], ticktext: ["no result"], fixedrange: true }),
    annotations: [{ text: "baseline", x: 1, xref: "paper", xanchor: "right", y: height, yanchor: side, showarrow: false }],
    margin: { l: 10, r: 12, t: 14, b: 10 },
  };
  return { data, layout };
}

function activityCard() {
  const { activities, seats } = run.summary;
  const held = Object.entries(seats).filter(([, seat]) => seat.held_until);
  if (!activities.length && !held.length) return null;
  const tail = (log) => (log ?? "").replace(/\x1b\[[0-9;]*m/g, "").trim().split("\n").at(-1).slice(0, 160);
  const columns = [
    ["Job", (row) => row.job], ["Seat", (row) => row.seat ?? "–"],
    ["Doing", (row) => [row.phase, row.direction && h("div.soft.small", row.direction), h("div.soft.mono", tail(row.log_tail))], "prose.fill"],
    ["For", (row) => duration(row.seconds), "number"],
  ];
  return card(isLive() ? "Now" : "When it ended", null, activities.length > 0 && table(columns, activities), held.map(([name]) => holdNotice(name)));
}

function changesCard() {
  const { proof, candidate } = run.summary;
  const { changes, trimmed, has_shares: hasShares } = run.words;
  if (!changes.rows.length) return null;
  const story = (row) => [h("div", row.summary), h("div.soft.small", [row.estimate, row.reason].filter(Boolean).join("; "))];
  const columns = [
    ["Change", (row) => candidateLink(row.id)], ["State", (row) => statePill(row.state)],
    ["Summary, and the search's estimate", story, "prose.fill"],
  ];
  const link = candidate && h("a", { href: hashFor({ candidate, against: "baseline" }) }, "Read the diff");
  return card(candidate ? "What changed" : "What was tried", link, table(columns, changes.rows, (row) => row.id),
    note([changes.more, changes.note].filter(Boolean).join(" ")), hasShares && hunkTable(proof), trimmed && note(`${trimmed}.`));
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

function ideasCard() {
  const { ideas } = run.summary;
  if (!ideas.length) return null;
  const columns = [["From", (idea) => candidateLink(idea.from)], ["Idea", (idea) => idea.text, "prose.fill"]];
  return card("Ideas that authors left untried", null, table(columns, ideas.slice(0, 8)),
    ideas.length > 8 && note(`${whole(ideas.length - 8)} more not listed.`));
}

function latestCard() {
  const rows = candidates().slice(-8).reverse();
  return card("Latest candidates", h("a", { href: "#candidates" }, "See all"),
    rows.length ? candidateTable(rows, { brief: true }) : empty("No candidate has ended yet."));
}
