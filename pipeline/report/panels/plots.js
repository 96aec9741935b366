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
  if (traces.length) Plotly.newPlot(chart, traces, { ...base, ...layout }, { displayModeBar: false, responsive: true });
  return chart;
}

// The two chosen runs in colour, over the others in grey. `points` gives a run's x and y values.
function plotRuns(holder, view, points, layout, otherwise) {
  const chosen = [...new Set([view.other, view.run])];
  const traces = [...view.data.runs.filter((run) => !chosen.includes(run)), ...chosen].map((run) => {
    const shade = colour(run === view.run ? "accent" : run === view.other ? "second" : "faint"), shown = chosen.includes(run);
    return { mode: "lines", name: run.run, showlegend: shown, line: { color: shade, width: shown ? 3 : 1 }, ...points(run, shown) };
  }).filter((trace) => trace.x.length);
  plot(holder, traces, { ...LEGEND, ...layout }, otherwise);
}
