// Who came from whom.

const MOST_IN_A_WHOLE_TREE = 300;
const lineageChoice = { shown: null };

function lineage() {
  const [controls, legend, list] = [slot(), h("div.row.legend"), slot()];
  const plot = chart("The tree of candidates by generation. The table below lists the best one's ancestors.");

  function update() {
    lineageChoice.shown ??= run.rows.size > MOST_IN_A_WHOLE_TREE ? "accepted" : "all";
    const options = [["all", "All"], ["accepted", "Not rejected"], ["best", "The best's line"]];
    fill(controls, lineageChoice, () => choices("Show", options, lineageChoice.shown, (value) => (lineageChoice.shown = value)));
    fill(legend, [run.seq, lineageChoice], () => [outcomeLegend(treeRows().slice(1)), candidates().some((row) => row.parents.length > 1) && h("span", "A dotted line joins a further parent.")]);
    fill(list, run.seq, () => {
      const rows = [...ancestors(run.best)].map((id) => run.rows.get(id)).sort((a, b) => b.generation - a.generation);
      const more = rows.length > PAGE_ROWS && note(`The latest ${PAGE_ROWS} of ${whole(rows.length)}.`);
      return run.summary.candidate && card(`The line of ${run.best}`, more, candidateTable(rows.slice(0, PAGE_ROWS)));
    });
    plot.show(lineageChoice, lineageFigure);
  }
  return { element: h("div.stack", card("Lineage", controls, plot.element, legend), list), update };
}

/** With the candidate itself. Those of a stack are its changes, whatever each was written on. */
function ancestors(id) {
  const found = new Set(run.rows.has(id) ? [id] : []);
  const known = (ids = []) => ids.filter((other) => run.rows.has(other));
  for (const each of found) known(run.rows.get(each).parents).forEach((parent) => found.add(parent));
  for (const each of [...found]) known(run.rows.get(each).stack).forEach((change) => found.add(change));
  return found;
}

function treeRows() {
  const bestLine = ancestors(run.best);
  const wanted = { all: () => true, accepted: (row) => ["accepted", "undecided", "stepping-stone", "vetoed"].includes(row.outcome), best: (row) => bestLine.has(row.id) };
  return [...run.rows.values()].filter(wanted[lineageChoice.shown]);
}

/** A height for each row: a parent's main line runs straight on, and its other children take the nearest free lane. */
function lanesOf(rows, bestLine) {
  const children = new Map(rows.map((row) => [row.id, []]));
  const roots = rows.filter((row) => !children.get(row.parents[0])?.push(row));
  const reach = new Map();
  for (const row of [...rows].reverse()) {
    reach.set(row.id, children.get(row.id).reduce((most, child) => Math.max(most, reach.get(child.id) ?? 0), row.generation));
  }
  const priority = (row) => (bestLine.has(row.id) ? 1e9 : 0) + reach.get(row.id) + (row.outcome === "accepted") / 2;
  const [lanes, taken, queue] = [new Map(), new Map(), roots.map((row) => [row, 0])];
  for (const [head, near] of queue) {
    const chain = [];
    for (let row = head; row; row = children.get(row.id).sort((a, b) => priority(b) - priority(a))[0]) chain.push(row);
    const isFree = (lane) => chain.every((row) => !taken.get(row.generation)?.has(lane));
    let offset = 0;
    const outward = near < 0 ? -1 : 1;
    while (!isFree(near + offset * outward)) offset = offset > 0 ? -offset : 1 - offset;
    const lane = near + offset * outward;
    for (const row of chain) {
      lanes.set(row.id, lane);
      taken.set(row.generation, (taken.get(row.generation) ?? new Set()).add(lane));
      for (const child of children.get(row.id).slice(1)) queue.push([child, lane]);
    }
  }
  return lanes;
}

function lineageFigure() {
  const [rows, bestLine] = [treeRows(), ancestors(run.best)];
  const lanes = lanesOf(rows, bestLine);
  const [x, y] = [(row) => row.generation, (row) => lanes.get(row.id)];
  const edges = (wanted, style) => {
    const [xs, ys] = [[], []];
    for (const row of rows) {
      row.parents.forEach((id, n) => {
        if (!lanes.has(id) || !wanted(row, n)) return;
        xs.push(x(run.rows.get(id)), x(row), null);
        ys.push(lanes.get(id), y(row), null);
      });
    }
    return line(xs, ys, style);
  };
  const [faint, strong] = [{ color: `${colour("nothing")}80`, width: 1 }, { color: colour("good"), width: 2.5 }];
  const data = [
    edges((row, n) => !bestLine.has(row.id) && n === 0, faint),
    edges((row, n) => !bestLine.has(row.id) && n > 0, { ...faint, dash: "dot" }),
    edges((row, n) => bestLine.has(row.id) && n === 0, strong),
    edges((row, n) => bestLine.has(row.id) && n > 0, { ...strong, width: 1.5, dash: "dot" }),
    ...dots(rows, x, y),
  ];
  const [used, depth] = [[...new Set(lanes.values())], rows.reduce((most, row) => Math.max(most, x(row)), 0)];
  if (used.length <= 18 && depth * 34 < innerWidth) data.push(labels(rows, x, y));
  if (lanes.has(run.best) && run.summary.candidate) data.push(ring(x(run.rows.get(run.best)), lanes.get(run.best)));
  const layout = {
    xaxis: axis("generation", { showgrid: false, dtick: depth < 12 ? 1 : undefined }),
    yaxis: { visible: false, range: [Math.min(...used) - 0.7, Math.max(...used) + 1] },
  };
  return { data, layout, height: Math.max(220, Math.min(640, used.length * 36 + 90)) };
}
