// Steering the whole run. Candidates and targets have their own buttons.

const HALTS = { pause: "Pausing", stop: "Stopping", conclude: "Ending the search" };

function steeringView() {
  if (!hasSearch()) return haltingView();
  const [hints, halting, limits] = [slot(), slot(), slot()];
  const shortcut = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
  const hint = h("textarea", { id: "hint", rows: 3, required: true, "aria-label": "Hint", placeholder: "What should the seats try, or avoid?", onkeydown: shortcut });
  const ref = h("input.grow", { required: true, "aria-label": "Branch or commit", placeholder: "Branch or commit" });
  const element = h("div.columns",
    card("Hint", null, note("Seats read your five latest hints, from their next proposal on."), form("Send hint", hint, () => steer("hint", hint.value)), hints),
    card("Pause or stop", null, halting),
    card("Budget", null, note("Limits are for the whole run. The first one reached ends the search. Empty a field to remove its limit."), limits),
    card("Submit your own change", null, note("Its changes to the editable files are screened and measured like a seat's."),
      form("Submit", h("div.row", ref), () => steer("submit", ref.value.trim()))));

  function update() {
    patch(hints, run.hints.length > 0 && h("ul.hints", run.hints.map(hintItem)));
    patch(halting, haltingControls());
    patch(limits, budgetForm());
  }
  const elsewhere = note("To veto, release or continue from a candidate, open it. Boost and freeze targets under ", h("a", { href: "#seats" }, "Seats"), ".");
  return { element: h("div.stack", element, elsewhere), update };
}

/** A run with no search can only be paused and stopped. */
function haltingView() {
  const element = h("div.stack");
  const elsewhere = () => note("This run makes no search. Hints and budgets belong to run ", runLink(run.summary.rebase.searched_in), ".");
  return { element, update: () => patch(element, card("Pause or stop", null, haltingControls()), elsewhere()) };
}

function hintItem({ text, is_used: isUsed }) {
  const remove = h("button", { type: "button", "aria-label": `Remove the hint ${text}`, onclick: () => steer("unhint", text) }, "Remove");
  return h("li", { "data-key": text }, h(`div.grow.${isUsed ? "" : "soft"}`, text, !isUsed && [" ", h("span.pill.screened", "no longer in briefs")]), remove);
}

const sending = new WeakSet();

/** `send` gets the form, and resolves to whether the run took the request. */
function form(label, fields, send) {
  const onsubmit = async (event) => {
    event.preventDefault();
    if (sending.has(event.target)) return;
    sending.add(event.target);
    if (await send(event.target)) event.target.reset();
    sending.delete(event.target);
  };
  return h("form.stack.tight", { onsubmit }, fields, h("div", h("button.primary", label)));
}

function pauseButton() {
  if (!isLive() || (run.halt && run.halt !== "pause")) return null;
  return h("button", { type: "button", onclick: () => steer(run.halt ? "unpause" : "pause") }, run.halt ? "Go on" : "Pause");
}

function haltingControls() {
  if (!isLive() && !hasSearch()) return h("p.soft", `The run is ${run.summary.state}.`);
  if (!isLive()) return [h("p.soft", `The run is ${run.summary.state}. What you ask here holds once it is resumed.`), h("div", command("ramet resume"))];
  const option = (control, meaning) => control && h("div.option", control, note(meaning));
  return [
    note("The work in progress always finishes first."),
    option(pauseButton(), run.halt ? "Start work again." : "Start no more work until you go on."),
    option(hasSearch() && button("Stop and prove", () => steer("conclude")), "End the search now, then trim, prove and deliver its leader."),
    option(button("Stop", () => steer("stop"), "danger"), "End the process with no proof. It can be resumed."),
  ];
}

const LIMITS = { proposals: "Proposals", evaluations: "Evaluations", minutes: "Minutes", usd: "Dollars" };

function budgetForm() {
  const { budget, spent } = run.summary;
  const field = ([name, label]) => h("label.field", label,
    h("input", { name, type: "number", min: 0, step: ["usd", "minutes"].includes(name) ? "any" : 1, placeholder: "no limit", value: budget[name] }),
    `${spent[name] == null ? "none known to be" : roughly(spent[name])} spent`);
  return form("Change budget", h("div.row", Object.entries(LIMITS).map(field)), changeBudget);
}

const roughly = (amount) => String(Number(amount.toFixed(2)));

function changeBudget({ elements }) {
  const { budget, spent } = run.summary;
  const names = Object.keys(LIMITS).filter((name) => elements[name].value || budget[name] != null);
  const limits = Object.fromEntries(names.map((name) => [name, elements[name].value ? elements[name].valueAsNumber : null]));
  const reached = names.find((name) => limits[name] !== null && limits[name] !== budget[name] && limits[name] <= spent[name]);
  const question = reached &&
    `The run has already spent ${roughly(spent[reached])} ${LIMITS[reached].toLowerCase()}, so a limit of ${limits[reached]} ends the search. Set it?`;
  return (!reached || confirm(question)) && steer("budget", "", limits);
}

function candidateActions(row) {
  const act = (label, action) => button(label, () => steer(action, row.id));
  const warning = `Veto ${row.id}? It, and every candidate that holds its change, can then never lead or be delivered. This cannot be undone.`;
  const admitted = isAdmitted(row);
  return !isReport && [
    run.releasable.includes(row.id) && act("Release from quarantine", "release"),
    run.differing.includes(row.id) && act("Release: the difference is intended", "release"),
    admitted && hasSearch() && (run.favourite === row.id ? h("span.pill.agent", "the next proposals build on it") : act("Continue from here", "continue")),
    admitted && row.id !== "baseline" && button("Veto", () => confirm(warning) && steer("veto", row.id), "danger"),
  ];
}
