// What each worker did when, and where candidates were stopped.

const JOBS_AT_ONCE = 200;
const WORK = { agent: "seat", check: "build and check", measure: "measuring" };
const GATES = [
  ["Changed something", ["no-change", "failed-agent", "skipped-perfect", "needs-remap"]],
  ["In scope and new", ["rejected-scope", "rejected-duplicate", "quarantined"]],
  ["Passed the checks", ["rejected-check", "rejected-activation", "rejected-smoke"]],
  ["No difference found", ["rejected-behaviour"]],
  ["Measured", ["failed-evaluation", "failed-internal", "rejected-cost"]],
  ["Accepted", ["undecided", "stepping-stone", "rejected-no-gain", "vetoed"]],
];
const timelineChoice = { page: 0 };

function workers() {
  const [controls, stages] = [slot(), slot()];
  const plot = chart("Each worker's jobs over time.");
  const keys = [...Object.entries(WORK), ["nothing", "waiting, in progress or Ramet itself"]];
  const legend = h("div.row.legend", keys.map(([tone, name]) => h(`span.key.${tone}`, name)));

  function update() {
    const pages = Math.ceil(run.shifts.size / JOBS_AT_ONCE);
    fill(controls, [timelineChoice, pages], () => pager(timelineChoice.page, pages, (to) => (timelineChoice.page = to), ["Later", "Earlier"]));
    fill(stages, run.summary.outcomes, funnel);
    plot.show(timelineChoice, timelineFigure, Math.floor(run.summary.spent.minutes * 30));
  }
  return { element: h("div.stack", card("Timeline", controls, plot.element, legend), card("Where candidates stopped", null, stages)), update };
}

function timelineFigure() {
  const last = run.shifts.size - timelineChoice.page * JOBS_AT_ONCE;
  const clock = Math.max(run.now[1], run.summary.spent.minutes * 60);
  const freeFrom = [];
  const shifts = [...run.shifts.values()].slice(Math.max(0, last - JOBS_AT_ONCE), last).map((shift) => {
    const end = shift.open && isLive() ? clock : shift.end;
    if (!shift.candidate) return { ...shift, end, lane: 0 };
    const free = freeFrom.findIndex((moment) => moment <= shift.start);
    const lane = free < 0 ? freeFrom.length : free;
    freeFrom[lane] = shift.open ? Infinity : end;
    return { ...shift, end, lane: lane + 1 };
  });
  const [title, unit] = timeUnit(clock);
  const bars = (parts, fill, width) => ({
    type: "bar", orientation: "h", hoverinfo: "text", width, marker: { color: fill, line: { color: colour("card"), width: 0.5 } },
    y: parts.map(([shift]) => shift.lane),
    base: parts.map(([, , start]) => start / unit),
    x: parts.map(([, , start, end]) => (end - start) / unit),
    customdata: parts.map(([shift]) => (run.rows.has(shift.candidate) ? shift.candidate : null)),
    hovertext: parts.map(([shift, what, start, end]) =>
      `<b>${literal(shift.job)}</b>  ${literal(shift.seat ?? "")}<br>${what}, ${figure(Number((end - start).toFixed(2)))} s`),
  });
  const ending = (shift) => (shift.open ? "in progress" : (run.rows.get(shift.job)?.outcome ?? "in all"));
  const spans = (work) => shifts.flatMap((shift) =>
    shift.spans.filter(([kind]) => kind === work).map(([, start, end]) => [shift, WORK[work], start, end]));
  const data = [
    bars(shifts.map((shift) => [shift, ending(shift), shift.start, shift.end]), `${colour("nothing")}55`, 0.72),
    ...Object.keys(WORK).map((work) => bars(spans(work), colour(work), 0.72)),
  ];
  const names = ["preflight, proof", ...freeFrom.map((_, n) => `worker ${n + 1}`)];
  const ticks = { tickvals: names.map((_, n) => n), ticktext: names, range: [names.length - 0.4, -0.6] };
  const layout = { barmode: "overlay", xaxis: axis(title), yaxis: axis("", { ...ticks, showgrid: false, fixedrange: true, ticklabelstandoff: 6 }) };
  return { data, layout, height: names.length * (names.length > 16 ? 18 : 36) + 60 };
}

function funnel() {
  const { outcomes } = run.summary;
  const total = Object.values(outcomes).reduce((sum, count) => sum + count, 0);
  if (!total) return empty("No candidate has ended yet.");
  const list = (outcome) => () => Object.assign(listChoice, { outcome, search: "", seat: "", page: 0 });
  let left = total;
  const gates = GATES.filter(([, reasons]) => run.summary.behaviour || !reasons.includes("rejected-behaviour"));
  const stages = [["Proposed", []], ...gates].map(([name, reasons]) => {
    const stopped = reasons.filter((outcome) => outcomes[outcome]);
    for (const outcome of stopped) left -= outcomes[outcome];
    const part = (tone, count) => h(`span.${tone}`, { style: `width: ${(count / total) * 100}%${tone === "good" ? "" : "; opacity: .45"}` });
    const bar = h("div.meter", part("good", left), stopped.map((outcome) => part(family(outcome), outcomes[outcome])));
    const links = stopped.map((outcome) =>
      h(`a.key.${family(outcome)}`, { href: "#candidates", onclick: list(outcome) }, `${whole(outcomes[outcome])} ${outcome}`));
    return [h("span", name), bar, h("b.number", whole(left)), h("div.row.legend", links)];
  });
  return h("div.funnel", stages);
}
