// Runs V8's CPU profiler in this Node process or worker thread, and saves its stacks beside this file.
// saved_stacks.py describes the format. No failure here may disturb the program.
"use strict";

const fs = require("fs");
const path = require("path");
const { SourceMap } = require("module");
const { fileURLToPath, pathToFileURL } = require("url");
const { parentPort } = require("worker_threads");

const SAMPLE_MICROSECONDS = 500;
const MILLISECONDS_BETWEEN_SAVES = 100;
const WAITING = new Set(["(idle)", "spawnSync"]);
const END_OF_LINE = 2 ** 30;

// Benchmarks and test runners may replace the global clocks.
const now = Date.now;
const fileName = `${process.pid}-${require("crypto").randomUUID()}.json`;
const secondsByStack = new Map();
const sourceMaps = new Map();
let session;
let savedAt = 0;

// A session with the thread's own inspector answers before `post` returns.
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (error, result) => {
    answer = result;
  });
  return answer;
}

// The file of a script, or "" for Node's own code and for installed packages.
function fileOf(url) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : url;
  return path.isAbsolute(file) && !file.includes("/node_modules/") && file !== __filename ? file : "";
}

function loadSourceMap({ scriptId, url, sourceMapURL }) {
  try {
    if (!sourceMapURL || sourceMaps.has(scriptId) || !fileOf(url)) return;
    let base = pathToFileURL(fileOf(url));
    let text;
    if (sourceMapURL.startsWith("data:")) {
      text = Buffer.from(sourceMapURL.slice(sourceMapURL.indexOf(",") + 1), "base64").toString();
    } else {
      base = new URL(sourceMapURL, base);
      text = fs.readFileSync(base, "utf8");
    }
    const payload = JSON.parse(text);
    const root = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, "/") : "";
    payload.sources = payload.sources.map((source) => new URL(root + source, base).href);
    sourceMaps.set(scriptId, new SourceMap(payload));
  } catch {
    // The script is then reported as it ran.
  }
}

// The frame of a function that is running `line`, which is 0 if unknown. V8 counts only that line from 1.
function frameOf(call, line) {
  const isTopLevel = !call.functionName && call.lineNumber === 0 && call.columnNumber === 0;
  const map = sourceMaps.get(call.scriptId);
  if (!map) return [fileOf(call.url), line, call.functionName, isTopLevel ? 0 : call.lineNumber + 1];

  const start = isTopLevel ? {} : map.findEntry(call.lineNumber, call.columnNumber);
  let running = line ? map.findEntry(line - 1, END_OF_LINE) : {};
  // In minified code, one line stands for many.
  const isMinified = line - 1 === call.lineNumber && running.originalLine !== start.originalLine;
  const isElsewhere = start.originalSource && running.originalSource !== start.originalSource;
  if (running.generatedLine !== line - 1 || isMinified || isElsewhere) running = {};
  const file = fileOf(start.originalSource ?? running.originalSource ?? "");
  return [file, (running.originalLine ?? -1) + 1, call.functionName, (start.originalLine ?? -1) + 1];
}

// The stack with one more frame. Only the innermost call of a recursive function is kept.
function pushed(frame, stack) {
  if (!frame[0]) return stack;
  return [frame, ...stack.filter(([file, , name]) => file !== frame[0] || name !== frame[2])];
}

function add(stack, seconds) {
  if (seconds <= 0) return;
  const key = JSON.stringify(stack);
  secondsByStack.set(key, (secondsByStack.get(key) ?? 0) + seconds);
}

function addProfile(profile) {
  const secondsPerTick = (profile.endTime - profile.startTime) / 1e6 / Math.max(1, profile.samples.length);
  const nodes = new Map(profile.nodes.map((node) => [node.id, node]));
  const pending = [[profile.nodes[0], []]];
  while (pending.length) {
    const [node, callers] = pending.pop();
    if (WAITING.has(node.callFrame.functionName) || node.callFrame.url.endsWith(path.basename(__filename))) continue;
    let ticksLeft = node.hitCount ?? 0;
    for (const { line, ticks } of node.positionTicks ?? []) {
      add(pushed(frameOf(node.callFrame, line), callers), ticks * secondsPerTick);
      ticksLeft -= ticks;
    }
    const stack = pushed(frameOf(node.callFrame, 0), callers);
    add(stack, ticksLeft * secondsPerTick);
    for (const child of node.children ?? []) pending.push([nodes.get(child), stack]);
  }
}

// Stop the profiler, and write all that it has found so far.
function save() {
  try {
    const { profile } = ask("Profiler.stop");
    ask("Debugger.enable"); // announces every script, with its source map
    ask("Debugger.disable");
    addProfile(profile);
    const rows = [...secondsByStack].map(([stack, seconds]) => `[${stack},${seconds}]`);
    const file = path.join(__dirname, fileName);
    fs.writeFileSync(`${file}.draft`, `[${rows.join(",")}]`);
    fs.renameSync(`${file}.draft`, file);
  } catch {
    // This part of the profile is lost.
  }
}

// A pool ends its workers without an `exit` event, so a worker saves before it reports to its parent.
function saveBefore(owner, method) {
  const send = owner?.[method];
  if (!send) return;
  let pause = MILLISECONDS_BETWEEN_SAVES;
  owner[method] = function (...values) {
    const began = now();
    if (began - savedAt > pause) {
      save();
      ask("Profiler.start");
      savedAt = now();
      pause = Math.max(MILLISECONDS_BETWEEN_SAVES, 2 * (savedAt - began));
    }
    return send.apply(this, values);
  };
}

try {
  session = new (require("inspector").Session)();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => loadSourceMap(params));
  ask("Profiler.enable");
  ask("Profiler.setSamplingInterval", { interval: SAMPLE_MICROSECONDS });
  ask("Profiler.start");
  process.on("exit", save);
  saveBefore(process, "send");
  saveBefore(parentPort, "postMessage");
} catch {
  // This Node was built without the inspector, or denies it.
}
