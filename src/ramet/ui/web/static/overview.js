// The first view: the verdict, the changes behind it, and how the search went.

const progressChoice = { by: "proposals", objective: null, scale: "linear" };

function overview() {
  const [top, controls, legend, bottom] = [slot(), slot(), h("div.row.legend"), h("div.columns")];
  const plot = chart("Each candidate's result against the baseline. The Candidates view lists the same.");
  const progress = card("Progress", controls, plot.element, legend);

  function update() {
    const whileLive = [activityCard(), isLive() && spendTiles()];
    const changes = [stackCard(), leftOutCard(), benchmarksCard(), behaviourCard(), otherProofsCard(), undecidedCard(), droppedCard()];
    patch(top, h("h1.goal", run.goal), verdictCard(), whileLive, notices(), changes, !isLive() && spendTiles());
    patch(bottom, ideasCard(), latestCard());
    progress.hidden = !objectiveNames().length;
    if (progress.hidden) return;
    progressChoice.objective ??= objectiveNames()[0];
    patch(controls, progressControls());
    fill(legend, run.summary.outcomes, () => outcomeLegend(candidates()));
    plot.show(progressChoice, progressFigure);
  }
  return { element: h("div.stack", top, progress, bottom), update };
}

function notices() {
  const { state, reason, warnings, sandbox } = run.summary;
  const [gap, ...unenforced] = sandbox.not_enforced;
  const notice = (tone, key, ...content) => h(`p.notice.${tone}`, { "data-key": key }, content);
  const held = run.releasable.slice(0, 8).map(candidateLink);
  return [
    !hasSearch() && notice("agent", "rebase", "This run makes no search. It proves the result of run ", runLink(run.summary.rebase.searched_in), " again.",
      isLive() && " If you began it on this page, keep the page's server going until it ends."),
    !run.live && state !== "finished" && notice(STATE_TONES[state], "state", prose(`The run is ${state}${reason ? `: ${reason.replace(/\.$/, "")}` : ""}.`)),
    held.length > 0 && notice("held", "held", `${counted(run.releasable.length, "candidate")} in quarantine for you to review: `, spaced(held)),
    [...new Set(warnings)].map((warning) => notice("screened", warning, prose(warning))),
    gap && notice("screened", "sandbox", prose(`${capital(gap)}. Not enforced: ${unenforced.join("; ")}.`)),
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
    ...run.limits[objective].map(([, limit]) => line([0, end], [limit, limit], limitStyle())),
    ...dots(rows.filter(isMeasured), x, y),
    ...dots(unmeasured, x, () => 0, { yaxis: "y2" }),
    ...(run.summary.candidate ? [ring(x(best), y(best))] : []),
  ];
  const height = (value) => (scale === "log" ? Math.log10(value) : value);
  const side = run.summary.objectives[objective].direction === "min" ? "bottom" : "top";
  const layout = {
    xaxis: axis(title, { anchor: unmeasured.length ? "y2" : "y", range: [-0.01 * end, 1.025 * end], showgrid: false,
      tickprefix: by === "dollars" ? "$" : "", dtick: by === "proposals" && end < 8 ? 1 : undefined }),
    yaxis: axis(objective, { type: scale, domain: [unmeasured.length ? 0.13 : 0, 1] }),
    yaxis2: axis("", { domain: [0, 0.08], tickvals: [0], ticktext: ["no result"], fixedrange: true }),
    annotations: [
      { text: "baseline", x: 1, xref: "paper", xanchor: "right", y: height(baseline), yanchor: side, showarrow: false },
      ...run.limits[objective].map((limit) => limitLabel(limit, { x: 0, xref: "paper", y: height(limit[1]) })),
    ],
    margin: { l: 10, r: 12, t: 14, b: 10 },
  };
  return { data, layout };
}

function activityCard() {
  const { activities, seats } = run.summary;
  const held = Object.entries(seats).filter(([, seat]) => seat.held_until);
  if (!activities.length && !isLive()) return null;
  const tail = (log) => (log ?? "").replace(/\x1b\[[0-9;]*m/g, "").trim().split(/[\r\n]/).at(-1).slice(0, 160);
  const columns = [
    ["Job", (row) => row.job], ["Seat", (row) => row.seat ?? "–"],
    ["Doing", (row) => [row.job.startsWith(row.phase) ? "measuring" : row.phase, row.direction && h("div.soft.small", row.direction), h("div.soft.mono", tail(row.log_tail))], "prose.fill"],
    ["For", (row) => duration(row.seconds), "number"],
  ];
  const jobs = activities.length ? table(columns, activities) : h("p.soft", "No work is in progress.");
  return card(isLive() ? "Now" : "When it ended", null, jobs, held.map(([name]) => holdNotice(name)));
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
