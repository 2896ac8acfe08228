// Steering the whole run. Candidates and targets have their own buttons.

const HALTS = { pause: "Pausing", stop: "Stopping", conclude: "Ending the search" };

function steeringView() {
  const [hints, halting, limits] = [slot(), slot(), slot()];
  const shortcut = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
  const hint = h("textarea", { id: "hint", rows: 3, required: true, "aria-label": "Hint", placeholder: "What should the seats try, or avoid?", onkeydown: shortcut });
  const ref = h("input.grow", { required: true, "aria-label": "Branch or commit", placeholder: "Branch or commit" });
  const element = h("div.columns",
    card("Hint", null, note("It goes into every brief from the next ticket."), form("Send hint", hint, () => steer("hint", hint.value)), hints),
    card("Pause or stop", null, halting),
    card("Budget", null, note("Limits are for the whole run. The first one reached ends the search."), limits),
    card("Submit your own change", null, note("Its changes to the editable files are screened and measured like a seat's."),
      form("Submit", h("div.row", ref), () => steer("submit", ref.value.trim()))));

  function update() {
    const { budget, state } = run.summary;
    fill(hints, run.summary.hints, () => run.summary.hints.length > 0 && h("ul.list", run.summary.hints.map((text) => h("li", text))));
    fill(halting, [state, run.halt, run.live], haltingControls);
    fill(limits, budget, budgetForm);
  }
  const elsewhere = note("To veto, release or continue from a candidate, open it. Boost and freeze targets under ", h("a", { href: "#seats" }, "Seats"), ".");
  return { element: h("div.stack", element, elsewhere), update };
}

function form(label, fields, send) {
  const submit = h("button.primary", label);
  let sending = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    if (await send()) event.target.reset();
    sending = false;
  };
  return h("form.stack.tight", { onsubmit }, fields, h("div", submit));
}

function pauseButton() {
  if (!isLive() || (run.halt && run.halt !== "pause")) return null;
  return run.halt ? button("Go on", () => steer("unpause")) : button("Pause", () => steer("pause"));
}

function haltingControls() {
  if (!isLive()) return h("p.soft", `The run is ${run.summary.state}. What you ask here holds from the next `, h("code", "ramet resume"), ".");
  const option = (control, meaning) => control && h("div.option", control, note(meaning));
  return [
    note("The work in progress always finishes first."),
    option(pauseButton(), run.halt ? "Draw tickets again." : "Draw no tickets until you go on."),
    option(button("Stop and prove", () => steer("conclude")), "End the search now, then trim, prove and deliver its leader."),
    option(button("Stop", () => steer("stop"), "danger"), "End the process with no proof. It can be resumed."),
  ];
}

function budgetForm() {
  const names = { proposals: "Proposals", evaluations: "Evaluations", minutes: "Minutes", usd: "Dollars" };
  const inputs = Object.keys(names).map((name) => h("input", {
    name, type: "number", min: 0, step: ["usd", "minutes"].includes(name) ? "any" : 1, placeholder: "no limit",
    value: run.summary.budget[name], required: run.summary.budget[name] != null,
  }));
  const limits = () => Object.fromEntries(inputs.filter((input) => input.value).map((input) => [input.name, input.valueAsNumber]));
  return form("Change budget", h("div.row", inputs.map((input) => h("label.field", names[input.name], input))), () => steer("budget", "", limits()));
}

function candidateActions(row) {
  const act = (label, action) => button(label, () => steer(action, row.id));
  const warning = `Veto ${row.id}? It, and every candidate that holds its change, can then never lead or be delivered. This cannot be undone.`;
  const admitted = ["accepted", "undecided", "stepping-stone"].includes(row.outcome) || (row.outcome === "rejected-no-gain" && isMeasured(row));
  return !isReport && [
    run.releasable.includes(row.id) && act("Release from quarantine", "release"),
    run.differing.includes(row.id) && act("Release: the difference is intended", "release"),
    admitted && (run.favourite === row.id ? h("span.pill.agent", "the next proposals build on it") : act("Continue from here", "continue")),
    admitted && row.id !== "baseline" && button("Veto", () => confirm(warning) && steer("veto", row.id), "danger"),
  ];
}
