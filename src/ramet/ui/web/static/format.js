// Numbers and outcomes in words and colours.

const whole = (value) => Math.round(value).toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function figure(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  if (size >= 1e4 && size < 1e15) return whole(value);
  const rounded = Number(value.toPrecision(4));
  return size && (size < 1e-4 || size >= 1e15) ? rounded.toExponential() : String(rounded);
}

const signed = (value) => (value > 0 ? "+" : "") + figure(value);

function duration(seconds) {
  if (seconds < 90) return `${whole(seconds)} s`;
  return seconds < 5400 ? `${whole(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function dollars(usd) {
  if (usd == null) return "unknown";
  const digits = usd >= 0.01 || usd === 0 ? 2 : 4;
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** The unit in which a stretch of this many seconds reads best, with its length. */
const timeUnit = (seconds) => (seconds < 180 ? ["seconds", 1] : seconds < 10800 ? ["minutes", 60] : ["hours", 3600]);

// Each family has a shape as well as a colour.
const FAMILIES = {
  nothing: { name: "nothing new", symbol: "circle-open", mark: "○" },
  idle: { name: "no gain", symbol: "square", mark: "■" },
  screened: { name: "screened out", symbol: "triangle-up", mark: "▲" },
  bad: { name: "failed", symbol: "x", mark: "✖" },
  held: { name: "quarantined or vetoed", symbol: "diamond", mark: "◆" },
  undecided: { name: "undecided", symbol: "diamond-open", mark: "◇" },
  stone: { name: "stepping stone", symbol: "circle-open", mark: "○" },
  good: { name: "accepted", symbol: "circle", mark: "●" },
};

function family(outcome) {
  if (outcome === "accepted") return "good";
  if (outcome === "undecided") return "undecided";
  if (outcome === "stepping-stone") return "stone";
  if (outcome === "rejected-no-gain") return "idle";
  if (outcome === "quarantined" || outcome === "vetoed") return "held";
  if (outcome.startsWith("failed")) return "bad";
  return outcome.startsWith("rejected") && outcome !== "rejected-duplicate" ? "screened" : "nothing";
}

const STATE_TONES = {
  running: "good", completed: "good", active: "good", boosted: "agent", finished: "idle", frozen: "idle",
  waiting: "screened", paused: "screened", stopped: "screened", crashed: "bad", failed: "bad", lost: "nothing",
  "contact lost": "bad",
};
