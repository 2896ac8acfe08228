// The candidates that are best at something: by objective, and by case.

const frontChoice = { x: null, y: null };
const heatChoice = { objective: null };

function frontier() {
  const [frontControls, legend, heatControls, heatNote, members] = [slot(), h("div.row.legend"), slot(), slot(), slot()];
  const front = chart("Two objectives against each other. The table below lists the frontier.");
  const heat = chart("Each candidate's gain on each case. A candidate's samples list the same.");
  const frontCard = card("Pareto front", frontControls, front.element, legend);
  const heatCard = card("Candidates by case", heatControls, heat.element, heatNote);

  function update() {
    const names = objectiveNames();
    frontCard.hidden = names.length < 2;
    heatCard.hidden = !run.cases;
    if (!frontCard.hidden) {
      [frontChoice.x, frontChoice.y] = [frontChoice.x ?? names[0], frontChoice.y ?? names[1]];
      fill(frontControls, names, () => names.length > 2 && [["x", "Across"], ["y", "Up"]].map(([key, label]) =>
        menu(label, named(names), frontChoice[key], (value) => (frontChoice[key] = value))));
      fill(legend, run.seq, () => [outcomeLegend(candidates().filter(isMeasured)), h("span", "The line joins those that none beats on both.")]);
      front.show(frontChoice, paretoFigure);
    }
    if (!heatCard.hidden) {
      heatChoice.objective ??= names[0];
      const { ids, total, split } = run.cases;
      fill(heatControls, heatChoice, () => choices("Objective", named(names), heatChoice.objective, (value) => (heatChoice.objective = value)));
      const which = ids.length < total ? `the first ${ids.length} of ${whole(total)} ${split} cases` : `each ${split} case`;
      fill(heatNote, which, () => note(`Gain over the baseline on ${which}, for the frontier and the best of the rest.`));
      heat.show(heatChoice, heatFigure);
    }
    const why = names.length === 1 && !run.cases && note("With one objective and no cases, the leader is the whole frontier. A second objective adds a Pareto front here, and cases add a heat map.");
    const rows = run.summary.frontier.map((id) => run.rows.get(id));
    const list = rows.length ? candidateTable(rows) : empty("The baseline has not been measured yet.");
    patch(members, card("Frontier", null, why, list), deliveryCard(rows));
  }
  return { element: h("div.stack", frontCard, heatCard, members), update };
}

/** How to have each trade-off delivered, with the proofs of those that were. */
function deliveryCard(rows) {
  const offered = rows.filter((row) => row.id !== "baseline");
  if (rows.length < 2 || wholeRun() !== run.summary.run) return null;
  if (!isAtRest()) return note("Once the run has finished, you can have any of these proven and put on a branch.");
  const choice = (row) => h("div.choice", { "data-key": row.id }, candidateLink(row.id), proofOf(row));
  return card("Take one of them", null, note("A candidate that passes its proof is put on a branch of its own."), offered.slice(0, PAGE_ROWS).map(choice));
}

function paretoFigure() {
  const [x, y] = [frontChoice.x, frontChoice.y].map((name) => (row) => row.metrics[name]);
  const accepted = [...run.rows.values()].filter((row) => row.outcome === "accepted" && isMeasured(row));
  accepted.sort((a, b) => gainIn(frontChoice.x, x(a), x(b)) || gainIn(frontChoice.y, y(a), y(b)));
  const front = [];
  for (const row of accepted) if (!front.length || gainIn(frontChoice.y, y(front.at(-1)), y(row)) > 0) front.push(row);
  const [baseline, best] = [run.rows.get("baseline"), run.rows.get(run.best)];
  const rises = (name) => run.summary.objectives[name].direction === "max";
  const start = { marker: { symbol: "star", size: 13, color: colour("ink") } };
  const data = [
    line(front.map(x), front.map(y), { color: colour("good"), width: 2, shape: "hv" }),
    ...dots(candidates().filter(isMeasured), x, y),
    ...dots([baseline], x, y, start),
    labels([...new Set([baseline, ...(front.length <= 15 ? front : [best])])], x, y, `${rises(frontChoice.y) ? "top" : "bottom"} ${rises(frontChoice.x) ? "right" : "left"}`),
    ring(x(best), y(best)),
  ];
  const titled = (name) => axis(`${name} (${rises(name) ? "higher" : "lower"} is better)`);
  const [across, up] = [run.limits[frontChoice.x], run.limits[frontChoice.y]];
  const shapes = [
    ...across.map(([, limit]) => ({ type: "line", x0: limit, x1: limit, yref: "paper", y0: 0, y1: 1, line: limitStyle() })),
    ...up.map(([, limit]) => ({ type: "line", y0: limit, y1: limit, xref: "paper", x0: 0, x1: 1, line: limitStyle() })),
  ];
  const annotations = [
    ...across.map((limit) => limitLabel(limit, { x: limit[1], y: 0, yref: "paper", textangle: -90, xanchor: "right" })),
    ...up.map((limit) => limitLabel(limit, { x: 0, xref: "paper", y: limit[1] })),
  ];
  const layout = { xaxis: titled(frontChoice.x), yaxis: titled(frontChoice.y), shapes, annotations, margin: { l: 10, r: 20, t: 24, b: 10 } };
  return { data, layout, height: 380 };
}

function heatFigure() {
  const [{ ids, rows }, name] = [run.cases, heatChoice.objective];
  const before = rows.at(-1).scores;
  const gains = rows.map(({ scores }) => scores.map((score, n) => (score && before[n] ? gainIn(name, before[n][name], score[name]) : null)));
  const extent = Math.max(...gains.flat().map(Math.abs)) || 1;
  const hovertext = rows.map(({ id, scores }, row) => scores.map((score, n) =>
    `<b>${literal(id)}</b> on ${literal(ids[n])}<br>${literal(name)} ${figure(score?.[name])}<br>gain ${signed(gains[row][n])}`));
  const gap = ids.length > 60 ? 0 : 2;
  const data = [{
    type: "heatmap", z: gains, zmin: -extent, zmax: extent, xgap: gap, ygap: 2, hovertext, hoverinfo: "text",
    customdata: rows.map(({ id }) => ids.map(() => id)),
    colorscale: [[0, colour("screened")], [0.5, colour("sunk")], [1, colour("good")]],
    colorbar: { thickness: 10, outlinewidth: 0, title: { text: "gain" }, lenmode: "pixels", len: Math.min(200, rows.length * 24 + 40), y: 1, yanchor: "top", ypad: 0 },
  }];
  const ticks = (names, every = 1) => {
    const tickvals = names.map((_, n) => n).filter((n) => n % every === 0);
    return { showgrid: false, ticks: "", ticklabelstandoff: 5, tickvals, ticktext: tickvals.map((n) => literal(names[n].length > 16 ? `${names[n].slice(0, 15)}…` : names[n])) };
  };
  const layout = {
    xaxis: axis("", { ...ticks(ids, Math.ceil((ids.length * 28) / innerWidth)), tickangle: "auto" }),
    yaxis: axis("", { ...ticks(rows.map(({ id }) => id)), autorange: "reversed" }),
  };
  return { data, layout, height: rows.length * 24 + 80 };
}
