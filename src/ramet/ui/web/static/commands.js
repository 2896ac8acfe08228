// Commands for the user to copy. Each names its run, since without `--run` it would act on the latest one.

const ABOUT_A_RUN = /^ramet (status|log|show|frontier|diff|apply|branch|export|report|ui|prove|resume|stop|hint|release)\b/;

function namingTheRun(code) {
  const name = code.match(ABOUT_A_RUN)?.[1];
  if (!name || code.includes(" --run ") || !run.summary) return code;
  return `${code} --run ${["resume", "prove"].includes(name) ? wholeRun() : run.summary.run}`;
}

/** One of Ramet's own sentences, with what is between backticks shown as code. */
const prose = (sentence) => sentence.split(/`([^`]+)`/).map((part, n) => (n % 2 ? h("code", namingTheRun(part)) : part));

function command(line) {
  const full = namingTheRun(line);
  const onclick = () => navigator.clipboard.writeText(full).then(() => toast("Copied."), () => toast("The browser would not copy it. Select it instead.", true));
  const words = full.split(" ").map((word, n) => [n > 0 && " ", h("span", word)]); // so that no line breaks at a hyphen
  return h("span.command", { "data-key": full }, h("code", words), h("button", { type: "button", "aria-label": `Copy ${full}`, onclick }, "Copy"));
}

function stepList(steps) {
  const joined = (commands) => commands.map((line, n) => [n > 0 && h("span.soft", "then"), command(line)]);
  const step = ({ label, commands, alternative }) => h("div", { "data-key": label },
    h("dt", label), h("dd.row", joined(commands), alternative && [h("span.soft", "or"), command(alternative)]));
  return steps.length > 0 && h("dl.steps", steps.map(step));
}
