// Routes, the header, keys and polling. The address's hash is `#view?candidate=ID&against=ID`.

const POLL_MILLISECONDS = 1000;
const VIEWS = {
  overview: ["Overview", overview], candidates: ["Candidates", candidateList], lineage: ["Lineage", lineage],
  frontier: ["Frontier", frontier], workers: ["Workers", workers], seats: ["Seats", seats],
  ...(isReport ? {} : { steer: ["Steer", steeringView] }),
};
const shown = { name: null, view: null, panelKey: null, panel: null, runs: [] };

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const values = new URLSearchParams(query);
  const known = (key) => (run.rows.has(values.get(key)) ? values.get(key) : null);
  return { name: Object.hasOwn(VIEWS, name) ? name : "overview", candidate: known("candidate"), against: known("against") };
}

function hashFor(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return `#${route().name}${String(query) && `?${query}`}`;
}

function openCandidate(candidate, against = null) {
  location.hash = hashFor({ candidate, against });
}

function draw() {
  if (!run.summary) return;
  const { name, candidate, against } = route();
  drawHeader(name);
  if (name !== shown.name) {
    for (const plot of document.querySelectorAll(".plot[data-drawn]")) Plotly.purge(plot);
    [shown.name, shown.view] = [name, VIEWS[name][1]()];
    document.querySelector("main").replaceChildren(shown.view.element);
    scrollTo(0, 0);
  }
  shown.view.update();
  const [dialog, key] = [byId("panel"), candidate && `${candidate} ${against}`];
  const changed = key !== shown.panelKey;
  const before = shown.panelKey?.split(" ")[0];
  if (changed) [shown.panelKey, shown.panel] = [key, key && candidatePanel(candidate, against)];
  shown.panel?.update();
  if (changed && key) {
    document.body.append(byId("toast"));
    dialog.replaceChildren(shown.panel.element);
    if (dialog.open) dialog.querySelector("[autofocus]").focus();
    else dialog.showModal();
  } else if (changed) closePanel(before);
}

function drawHeader(current) {
  const { run: id, verdict } = run.summary;
  const state = run.isLost ? "contact lost" : run.summary.state;
  document.title = `${capital(run.isLost ? state : (verdict ?? state))} · ${id} · Ramet`;
  const ids = [...new Set([...shown.runs, wholeRun(), id])];
  patch(byId("run"), ids.length > 1 ? menu("Run", named(ids), id, (run) => location.assign(addressWith({ run }))) : id);
  const canSteer = isLive() && !run.isLost;
  const remark = run.provisional ? "catching up…" : isReport ? "report" : canSteer && state !== "paused" && HALTS[run.halt]?.toLowerCase();
  patch(byId("state"), h("span.row.unbroken", statePill(state), remark && h("span.soft.small", remark)));
  patch(byId("controls"), canSteer && [hasSearch() && button("Hint", () => goTo("steer", "hint")), pauseButton()]);
  patch(document.querySelector("nav"),
    Object.entries(VIEWS).map(([name, [label]]) => h("a", { href: `#${name}`, "aria-current": name === current && "page" }, label)));
}

/** A dialog gives the focus back to what had it. If nothing did, as after a click on a row, the row's link gets it. */
function closePanel(candidate) {
  const dialog = byId("panel");
  dialog.close();
  if (!document.activeElement.matches("body, main") && !dialog.contains(document.activeElement)) return;
  const links = [...document.querySelectorAll("main a.id")].filter((link) => link.textContent === candidate);
  const isInView = (link) => link.getBoundingClientRect().top > 0 && link.getBoundingClientRect().top < innerHeight;
  links.find(isInView)?.focus({ preventScroll: true });
}

function goTo(name, field) {
  location.hash = name;
  draw();
  (field ? byId(field) : document.querySelector("main"))?.focus({ preventScroll: true });
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  draw();
}

function switchTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  setTheme(theme);
  try { sessionStorage.setItem("theme", theme); } catch { /* a file may have no storage */ }
}

function chosenTheme() {
  try { return sessionStorage.getItem("theme"); } catch { return null; }
}

function stepThrough(by) {
  const { candidate } = route();
  const next = candidate ? neighbour(candidate, by) : run.best;
  if (next) openCandidate(next);
}

function showHelp() {
  const rows = [
    [`1 – ${Object.keys(VIEWS).length}`, "Go to a view"], ["/", "Search the candidates"], ["b", "Open the best candidate"],
    ["j, k", "Next and previous candidate"], !isReport && ["h", "Write a hint"], ["t", "Light or dark"], ["Esc", "Close"],
  ].filter(Boolean);
  const keys = table([["Key", ([key]) => h("kbd", key)], ["Does", ([, does]) => does, "fill"]], rows);
  document.body.append(byId("toast"));
  byId("help").replaceChildren(h("div.stack.tight", h("div.row", h("h2.grow", "Keys"), button("Close", () => byId("help").close())), keys,
    note("In a chart, click a point to open it, drag to zoom and double-click to zoom out.")));
  byId("help").showModal();
}

function onKey(event) {
  if (!run.summary || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const keys = {
    ...Object.fromEntries(Object.keys(VIEWS).map((name, n) => [n + 1, () => goTo(name)])),
    "/": () => goTo("candidates", "search"), b: () => openCandidate(run.best), j: () => stepThrough(1), k: () => stepThrough(-1),
    h: () => isReport || goTo("steer", "hint"), t: switchTheme, "?": showHelp,
  };
  if (!Object.hasOwn(keys, event.key) || byId("help").open) return;
  event.preventDefault();
  keys[event.key]();
}

async function follow() {
  for (let polls = 0; ; polls++) {
    if (!document.hidden || !polls) await refresh();
    if (polls % 10 === 0) shown.runs = (await call("runs").catch(() => shown)).runs;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followSystemTheme = () => setTheme(chosenTheme() ?? (prefersDark.matches ? "dark" : "light"));
prefersDark.addEventListener("change", followSystemTheme);
followSystemTheme();
addEventListener("hashchange", draw);
addEventListener("resize", draw);
addEventListener("keydown", onKey);
byId("theme").addEventListener("click", switchTheme);
byId("keys").addEventListener("click", showHelp);
byId("panel").addEventListener("close", () => !byId("panel").open && route().candidate && openCandidate(null));
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("mousedown", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
  });
}
if (isReport) {
  absorb(embedded.board);
  draw();
} else follow();
