// Plotly, in the page's colours. Its script is large, so all else is drawn without waiting for it.

const MOST_SVG_DOTS = 500;
let plotlyLoading;

function loadPlotly() {
  plotlyLoading ??= new Promise((onload) => {
    if (isReport) addEventListener("DOMContentLoaded", onload);
    else document.head.append(h("script", { src: `plotly.js${addressWith({ run: "" })}`, onload }));
  });
  return plotlyLoading;
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Plotly reads a few tags in every label. */
const literal = (text) => String(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function axis(title, more = {}) {
  const text = { text: literal(title), font: { size: 12 }, standoff: 10 };
  return { title: text, gridcolor: colour("grid"), zeroline: false, automargin: true, tickangle: 0, ...more };
}

function baseLayout() {
  const family = getComputedStyle(document.body).fontFamily;
  return {
    font: { family, size: 12, color: colour("soft") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 10, r: 12, t: 8, b: 10 },
    showlegend: false,
    hovermode: "closest",
    // On a touch screen a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), align: "left", font: { family, color: colour("ink") } },
  };
}

/** A chart whose points open the candidate named in their `customdata`. */
function chart(description) {
  const element = h("div.plot", { role: "img", "aria-label": description });
  let [wanted, shown, busy, wake] = [null, null, false, null];

  async function redraw() {
    busy = true;
    await loadPlotly();
    while (element.isConnected && shown !== wanted.signature) {
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      if (!element.isConnected) break;
      const [first, began, { signature, view, build }] = [shown === null, performance.now(), wanted];
      const { data, layout, height } = build();
      if (height) element.style.height = `${height}px`;
      const size = { width: element.clientWidth, height: element.clientHeight };
      await Plotly.react(element, data, { ...baseLayout(), ...layout, ...size, uirevision: view }, { displayModeBar: false, showTips: false });
      if (first) {
        element.on("plotly_click", ({ points }) => points[0].customdata && openCandidate(points[0].customdata));
        element.on("plotly_afterplot", () => paintCrowds(element));
        paintCrowds(element);
      }
      shown = signature;
      element.dataset.drawn = "";
      // A large live run must not keep the page busy drawing.
      const rest = view === wanted.view ? 4 * (performance.now() - began) : 0;
      await new Promise((resolve) => setTimeout((wake = resolve), rest));
    }
    busy = false;
  }

  /** `choices` are the user's; a zoom lasts until they change. It is also redrawn at each event and `tick`. */
  function show(choices, build, tick = 0) {
    const view = JSON.stringify([choices, document.documentElement.dataset.theme, innerWidth]);
    if (view !== wanted?.view) wake?.();
    wanted = { view, build, signature: `${view} ${run.seq} ${tick}` };
    if (!busy) redraw().catch(reportError);
  }
  return { element, show };
}

function describePoint(row) {
  const values = Object.entries(row.metrics).map(([name, value]) => `${literal(name)} ${figure(value)}`);
  const summary = row.summary.length > 56 ? `${row.summary.slice(0, 55)}…` : row.summary;
  return [`<b>${literal(row.id)}</b>  ${row.outcome}`, ...values, literal(summary)].filter(Boolean).join("<br>");
}

/** One trace for each family of outcomes, the accepted on top. */
function dots(rows, x, y, more = {}) {
  const size = run.rows.size > 2000 ? 4 : run.rows.size > 200 ? 6 : 10;
  return Object.entries(FAMILIES).map(([tone, { symbol }]) => {
    const own = rows.filter((row) => family(row.outcome) === tone);
    const marker = { symbol, size: tone === "good" ? size + 1 : size - 1, color: colour(tone) };
    const points = { x: own.map(x), y: own.map(y), customdata: own.map((row) => row.id), hovertext: own.map(describePoint) };
    const crowd = own.length > MOST_SVG_DOTS && { mode: "lines", line: { width: 0 }, meta: "crowd" };
    return { type: "scatter", mode: "markers", hoverinfo: "text", marker, ...points, ...crowd, ...more };
  }).filter((trace) => trace.x.length);
}

/** Thousands of SVG dots take seconds. Plotly only scales and hovers a crowd, and it is painted on a canvas beneath. */
function paintCrowds(plot) {
  plot.querySelector(":scope > canvas")?.remove();
  const crowds = plot.data.filter((trace) => trace.meta === "crowd");
  if (!crowds.length) return;
  const canvas = h("canvas", { width: plot.clientWidth * devicePixelRatio, height: plot.clientHeight * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (const { x, y, yaxis, marker: { color, size } } of crowds) {
    const [across, up] = [plot._fullLayout.xaxis, plot._fullLayout[yaxis ? "yaxis2" : "yaxis"]];
    const inside = (axis, pixel) => pixel >= -1 && pixel <= axis._length + 1;
    pen.fillStyle = color;
    x.forEach((_, n) => {
      const [left, top] = [across.d2p(x[n]), up.d2p(y[n])];
      if (inside(across, left) && inside(up, top)) pen.fillRect(across._offset + left - size / 2, up._offset + top - size / 2, size, size);
    });
  }
  plot.prepend(canvas);
}

const line = (x, y, style, more = {}) => ({ type: "scatter", mode: "lines", hoverinfo: "skip", x, y, line: style, ...more });

const limitStyle = () => ({ color: colour("bad"), width: 1.5, dash: "2px,3px" });

function limitLabel([words, limit], place) {
  return { text: `limit: ${words} ${figure(limit)}`, font: { color: colour("bad") }, xanchor: "left", yanchor: "bottom", showarrow: false, ...place };
}

function ring(x, y) {
  const marker = { symbol: "circle-open", size: 20, color: colour("good"), line: { width: 1.5 } };
  return { type: "scatter", mode: "markers", hoverinfo: "skip", x: [x], y: [y], marker, cliponaxis: false };
}

function labels(rows, x, y, textposition = "top center") {
  const text = { text: rows.map((row) => literal(row.id)), textfont: { color: colour("ink"), size: 11 }, textposition };
  const clearance = { size: 14, opacity: 0 };
  return { type: "scatter", mode: "markers+text", hoverinfo: "skip", x: rows.map(x), y: rows.map(y), marker: clearance, cliponaxis: false, ...text };
}

function outcomeLegend(rows) {
  const counts = {};
  for (const row of rows) counts[family(row.outcome)] = (counts[family(row.outcome)] ?? 0) + 1;
  const keys = Object.entries(FAMILIES).reverse().filter(([tone]) => counts[tone]);
  return keys.map(([tone, { name, mark }]) => h(`span.key.${tone}`, { "data-mark": mark }, `${whole(counts[tone])} ${name}`));
}
