// What the run has shown, and what to do next.

function verdictCard() {
  const { candidate, objectives } = run.summary;
  const { label, tone, headline, sentence } = standing();
  const losses = (run.proofs[candidate]?.losses ?? []).map((loss) => h("p.notice.bad", loss));
  const words = h("div.stack.tight", h("div", h(`span.pill.${tone}`, label)), h("p.headline", headline),
    h("p", sentence), losses, run.ending && h("p.soft", prose(run.ending)));
  const estimates = Object.entries(objectives).map(([name, row]) => estimate(name, row));
  const figures = h("div.stack.tight", estimates, run.words.method && note(prose(run.words.method)));
  return h("section.card.verdict", { "aria-label": "Verdict" }, words, figures, nextSteps());
}

function standing() {
  const { verdict, candidate, proof, state } = run.summary;
  const objective = proof?.objective ?? objectiveNames()[0];
  const amount = candidate && [run.words.change[objective].replace(/(?<=\d)x /, "× "), objectiveNames().length > 1 && ` in ${objective}`];
  const about = (words) => [candidateLink(candidate), prose(words)];
  const claim = proof && about(run.proofs[candidate].claim.slice(candidate.length));
  if (verdict === "improved") return { label: "Improved", tone: "good", headline: amount, sentence: claim };
  if (verdict === "unproven") {
    return { label: "Unproven", tone: "screened", headline: "No proven gain", sentence: claim ?? about(" led the search, but no proof has run.") };
  }
  if (verdict === "unchanged") return { label: "Unchanged", tone: "idle", headline: "No gain", sentence: capital(run.no_gain) };
  const open = { label: "Not yet proven", tone: "idle" };
  if (candidate) return { ...open, headline: amount, sentence: about(" leads. These figures are from the search; the proof measures afresh.") };
  if (state === "finished") return { ...open, headline: "No result yet", sentence: capital(run.no_gain) };
  if (objective) return { ...open, headline: "No gain yet", sentence: "The baseline leads." };
  return { ...open, headline: "No baseline yet", sentence: `The run is ${state}, and the baseline has not been measured.` };
}

function nextSteps() {
  const isPart = wholeRun() !== run.summary.run;
  return h("div.next", { role: "group", "aria-label": "Next steps" },
    isPart ? h("p", "This is one dimension. The result comes from the whole run, ", runLink(wholeRun()), ".") : stepList(run.steps));
}

function estimate(name, { baseline, value, gain, interval, direction }) {
  const [low, high] = interval ?? [gain, gain];
  const [word, size, ends] = gain < 0 ? ["Loss", -gain, [-high, -low]] : ["Gain", gain, [low, high]];
  const spread = !interval ? "no interval yet" : low === high ? "the same every time" : `95% interval ${ends.map(figure).join(" to ")}`;
  const limits = run.limits[name].map(([words, limit]) => `, and it must be ${words} ${figure(limit)}`);
  const better = h("span.soft.small", `${direction === "max" ? "higher" : "lower"} is better${limits.join("")}`);
  const moved = Boolean(run.summary.candidate);
  const values = h("b.values", moved ? `${figure(baseline)} → ${figure(value)}` : figure(baseline));
  return h("div.stack.estimate", h("div.row", h("b", name), better, values),
    moved && [intervalBar(gain, interval, scaleFor([low, high])), h("div.row.end.small", `${word} ${figure(size)}, ${spread}`)]);
}

/** What was proven of a candidate and how to take it, or else how to have it proven. */
function proofOf(row) {
  const proof = run.proofs[row.id];
  const canBeProven = isAtRest() && row.id !== "baseline" && isAdmitted(row) && !proof?.improved;
  const start = h("button", { type: "button", "aria-label": `Prove and deliver ${row.id}`, onclick: () => steer("prove", row.id) }, "Prove and deliver");
  const offer = canBeProven && h("div.row", { "data-key": "prove" }, !isReport && [start, h("span.soft", "or")], command(`ramet prove ${row.id}`));
  if (!proof) return offer;
  return h("div.stack.tight.proof", { "data-key": row.id },
    h("p", h(`span.pill.${proof.improved ? "good" : "screened"}`, proof.improved ? "proven" : "unproven"), " ", prose([proof.claim, ...proof.losses].join(" "))),
    proof.objectives.map(({ proven }) => proven && note(proven.replace("->", "→"))), stepList(proof.steps), offer);
}

function otherProofsCard() {
  const others = Object.keys(run.proofs).filter((id) => id !== run.best);
  return others.length > 0 && card("Other proofs", null, others.map((id) => proofOf(run.rows.get(id))));
}

function benchmarksCard() {
  const { benchmarks } = run.words;
  if (!benchmarks) return null;
  const columns = [
    ["Benchmark", (row) => h("span.mono", row.name), "prose.fill"],
    ["Baseline", (row) => row.baseline, "number.wide-only"], ["Result", (row) => row.value, "number.wide-only"],
    ["Change", (row) => (row.slower ? h("span.pill.bad", row.change) : row.change)], ["Interval", (row) => row.interval, "wide-only"],
  ];
  return card("Benchmarks", null, h("p", benchmarks.verdict), table(columns, benchmarks.rows), benchmarks.more && note(prose(benchmarks.more)));
}

function behaviourCard() {
  return run.evidence.length > 0 && card("Behaviour", null, h("ul.list", run.evidence.map((sentence) => h("li", prose(sentence)))));
}
