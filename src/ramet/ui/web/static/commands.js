// Commands for the user to copy. Each names its run, since without `--run` it would act on the latest one.

const WITHOUT_A_RUN = ["run", "compare", "doctor", "init", "targets", "clean"];

function namingTheRun(code) {
  const [program, name] = code.split(" ");
  if (program !== "ramet" || WITHOUT_A_RUN.includes(name) || code.includes(" --run ") || !run.summary) return code;
  return `${code} --run ${["resume", "prove"].includes(name) ? wholeRun() : run.summary.run}`;
}

/** One of Ramet's own sentences, with what is between backticks shown as code. */
const prose = (sentence) => sentence.split(/`([^`]+)`/).map((part, n) => (n % 2 ? h("code", namingTheRun(part)) : part));

function command(line) {
  const full = namingTheRun(line);
  const onclick = () => navigator.clipboard.writeText(full).then(() => toast("Copied."), () => toast("The browser would not copy it. Select it instead.", true));
  return h("span.command", { "data-key": full }, h("code", full), h("button", { type: "button", "aria-label": `Copy ${full}`, onclick }, "Copy"));
}

function stepList(steps) {
  const joined = (commands) => commands.map((line, n) => [n > 0 && h("span.soft", "then"), command(line)]);
  const step = ({ label, commands, alternative }) => h("div", { "data-key": label },
    h("dt", label), h("dd.row", joined(commands), alternative && [h("span.soft", "or"), command(alternative)]));
  return steps.length > 0 && h("dl.steps", steps.map(step));
}
