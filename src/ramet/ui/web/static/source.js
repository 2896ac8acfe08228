// Where the run comes from: the server, or the data inside a report.

const embedded = byId("data") && JSON.parse(byId("data").textContent);
const isReport = Boolean(embedded);

/** The latest board, with every candidate and job seen so far. */
const run = { seq: 0, isLost: false, rows: new Map(), shifts: new Map() };

function absorb({ rows, shifts, provisional = false, ...rest }) {
  for (const row of rows) run.rows.set(row.id, row);
  for (const shift of shifts) run.shifts.set(shift.job, shift);
  Object.assign(run, rest, { provisional });
}

const isLive = () => !isReport && run.live;
const hasSearch = () => !run.summary.rebase;
const isAtRest = () => run.summary.state === "finished" && wholeRun() === run.summary.run;
const wholeRun = () => run.summary.run.split("/")[0];
const objectiveNames = () => Object.keys(run.summary.objectives);
const candidates = () => [...run.rows.values()].filter((row) => row.id !== "baseline");
const isMeasured = (row) => Object.keys(row.metrics).length > 0;
const isAdmitted = (row) => ["accepted", "undecided", "stepping-stone"].includes(row.outcome) || (row.outcome === "rejected-no-gain" && isMeasured(row));
const gainIn = (name, before, after) => (run.summary.objectives[name].direction === "max" ? after - before : before - after);

function addressWith(values) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(values)) query.set(name, value);
  return `?${query}`;
}

async function call(name, values = {}, options = {}) {
  let response;
  try {
    response = await fetch(`api/${name}${addressWith(values)}`, options);
  } catch {
    throw new Error("Contact is lost, so this page may be out of date. Start `ramet ui` again, and open the address that it prints.");
  }
  const isJson = response.headers.get("content-type") === "application/json";
  const reply = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new Error([reply.error, reply.fix].join(" ").trim());
  return reply;
}

async function fromReport(kind, key, command) {
  if (Object.hasOwn(embedded[kind], key)) return embedded[kind][key];
  throw new Error(`This report leaves that out. \`${command}\` prints it.`);
}

const fetchDetail = (id) => (isReport ? fromReport("details", id, `ramet show ${id}`) : call("candidate", { id }));
const fetchDiff = (old, id) =>
  isReport ? fromReport("diffs", `${old} ${id}`, `ramet diff ${id}`) : call("diff", { old, new: id });

let asked = Promise.resolve();
let pointerReleased = null;

// If rows moved between press and release, the click would be lost. A menu can swallow the release, hence the timer.
addEventListener("pointerdown", () => {
  pointerReleased = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    addEventListener("pointercancel", resolve, { once: true });
    setTimeout(resolve, 5000);
  });
});

/** Ask what has changed. Calls take turns, so that an old answer never lands on a new one. */
function refresh() {
  asked = asked.then(async () => {
    const board = await call("board", { after: run.seq }).catch((error) => patch(byId("trouble"), prose(error.message)));
    await pointerReleased;
    run.isLost = !board;
    byId("trouble").hidden = !run.isLost;
    if (board) absorb(board);
    draw();
  }).catch(reportError);
  return asked;
}

/** Resolves to whether the run took the request. */
async function steer(action, subject = "", limits = {}) {
  const body = JSON.stringify({ action, subject, limits });
  try {
    const { said, run: started } = await call("steer", {}, { method: "POST", headers: { "content-type": "application/json" }, body });
    if (started) location.assign(addressWith({ run: started }));
    await refresh();
    toast(said);
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  }
}
