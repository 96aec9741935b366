"use strict";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Plotly reads some tags in its labels, and a user's text must stay text.
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const cut = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
const LEGEND = { showlegend: true, legend: { orientation: "h", y: 1.02, yanchor: "bottom" } };

// No axis zooms, so that a finger on a chart scrolls the page.
const axis = (title, more) => ({
  title: { text: inert(title) }, automargin: true, zeroline: false, fixedrange: true, gridcolor: colour("line"), ...more,
});

function plot(holder, traces, layout, otherwise) {
  holder.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
  const chart = traces.length ? element("div") : aside(otherwise);
  holder.replaceChildren(chart);
  const base = {
    height: 320, margin: { l: 10, r: 10, t: 10, b: 10 }, showlegend: false, hovermode: "closest", dragmode: false,
    font: { family: "system-ui, sans-serif", size: 12, color: colour("ink") },
    paper_bgcolor: colour("paper"), plot_bgcolor: colour("paper"),
  };
  if (traces.length) Plotly.newPlot(chart, traces, { ...base, ...layout }, { displayModeBar: false, responsive: true, doubleClick: false, showTips: false });
  return chart;
}

// The two chosen runs in colour, over the others in grey. `points` gives a run's x and y values.
function plotRuns(holder, view, points, layout, otherwise, more = []) {
  const chosen = [...new Set([view.other, view.run])];
  const traces = [...view.data.runs.filter((run) => !chosen.includes(run)), ...chosen].map((run) => {
    const shade = colour(run === view.run ? "accent" : run === view.other ? "second" : "faint"), shown = chosen.includes(run);
    return { mode: "lines", name: called(run), showlegend: shown, line: { color: shade, width: shown ? 3 : 1 }, ...points(run, shown) };
  }).filter((trace) => trace.x.length);
  plot(holder, [...traces, ...more], { ...LEGEND, ...layout }, otherwise);
}

// A logarithmic axis that has numbers, however little or much its `values` span.
function logAxis(title, values) {
  const range = [Math.log10(Math.min(...values)) - 0.15, Math.log10(Math.max(...values)) + 0.15], span = range[1] - range[0];
  const leads = span > 2.5 ? [1] : span > 1.2 ? [1, 3] : span > 0.7 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7], tickvals = [];
  for (let power = Math.floor(range[0]); power <= range[1]; power++) tickvals.push(...leads.map((lead) => Number(`${lead}e${power}`)));
  return axis(title, { type: "log", range, tickvals, ticktext: tickvals.map((value) => value.toLocaleString("en", { maximumSignificantDigits: 2 })) });
}

// Names each of `points` on a logarithmic chart, first come first served. One that finds no free place keeps only its tooltip.
function nameWithoutOverlap(chart, points) {
  const { xaxis, yaxis } = chart._fullLayout, pen = document.createElement("canvas").getContext("2d"), HEIGHT = 17;
  const place = ({ x, y }) => [xaxis.d2p(x), yaxis.d2p(y)], annotations = [];
  const taken = points.map(place).map(([x, y]) => [x - 5, y - 5, x + 5, y + 5]);
  pen.font = "12px system-ui, sans-serif";
  for (const point of points) {
    const [x, y] = place(point), half = pen.measureText(point.name).width / 2 + 4;
    const shifts = [[0, -15], [0, 15], [half + 6, 0], [-half - 6, 0], ...[-15, 15, -32, 32, -49, 49].flatMap((dy) => [[half, dy], [-half, dy]])];
    const box = ([dx, dy]) => [x + dx - half, y + dy - HEIGHT / 2, x + dx + half, y + dy + HEIGHT / 2];
    const isFree = ([left, top, right, bottom]) => left >= 0 && right <= xaxis._length && top >= -HEIGHT && bottom <= yaxis._length
      && taken.every((other) => right <= other[0] || left >= other[2] || bottom <= other[1] || top >= other[3]);
    const shift = shifts.find((own) => isFree(box(own)));
    if (!shift) continue;
    taken.push(box(shift));
    annotations.push({
      x: Math.log10(point.x), y: point.y, text: inert(point.name), ax: shift[0], ay: shift[1], borderpad: 0,
      font: { color: point.shade }, arrowhead: 0, arrowwidth: 1, arrowcolor: colour("faint"), standoff: 5,
    });
  }
  Plotly.relayout(chart, { annotations });
}
