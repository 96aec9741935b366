"use strict";
const ACCENT = "#1d5fb4", GREY = "#c3c9d2";
const STANDING_COLOURS = { best: "#1e7b3c", tied: "#6fb583", ahead: "#6fb583" };

// Plotly reads some tags in its labels, and a user's text must stay text.
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const cut = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
const colourOf = (figure) => STANDING_COLOURS[figure.standing] ?? "#7d8796";
const axis = (title, more) => ({ title: { text: inert(title) }, automargin: true, zeroline: false, ...more });

function plot(element, traces, layout) {
  element.closest("article").hidden = !traces.length;
  if (!traces.length) return;
  const base = {
    height: 340, margin: { l: 10, r: 10, t: 10, b: 10 }, showlegend: false, hovermode: "closest",
    font: { family: "system-ui, sans-serif", size: 12 },
  };
  Plotly.newPlot(element, traces, { ...base, ...layout }, { displayModeBar: false });
}

const scored = (runs, metric) => runs.filter((run) => run.figures[metric]?.test !== undefined);
const rowsHeight = (runs) => Math.max(300, 70 + 19 * runs.length);

function nameOf(run, metric) {
  const kind = ["perplexity", "nll"].includes(metric) ? ` (${run.likelihood_kind})` : "";
  return run.run + kind + (run.uses_labels ? " (saw labels)" : "");
}

function drawIntervals(element, all, metric, title) {
  const runs = scored(all, metric), figures = runs.map((run) => run.figures[metric]);
  const trace = {
    x: figures.map((figure) => figure.test), y: runs.map((run) => nameOf(run, metric)), mode: "markers",
    marker: { size: 9, color: figures.map(colourOf) },
    error_x: { array: figures.map((figure) => (figure.high ?? figure.test) - figure.test), color: GREY, width: 0 },
  };
  plot(element, runs.length ? [trace] : [], {
    height: rowsHeight(runs), xaxis: axis(title), yaxis: axis("", { type: "category", autorange: "reversed", dtick: 1 }),
  });
}

function drawCosts(element, all, metric, title) {
  const runs = scored(all, metric).filter((run) => run.lineage[0].train_seconds !== undefined);
  const leads = (run) => run.figures[metric].standing === "best";
  const trace = {
    x: runs.map((run) => Math.max(run.lineage[0].train_seconds, 0.001)), y: runs.map((run) => run.figures[metric].test),
    mode: "markers+text", text: runs.map((run) => (runs.length <= 8 || leads(run) ? run.run : "")),
    textposition: "top center", cliponaxis: false, hoverinfo: "text+x+y",
    hovertext: runs.map((run) => `${nameOf(run, metric)}, peak ${run.lineage[0].peak_memory_mb} MB`),
    marker: { size: 10, color: runs.map((run) => colourOf(run.figures[metric])) },
  };
  plot(element, runs.length ? [trace] : [], {
    height: rowsHeight(runs), xaxis: axis("seconds of training", { type: "log", dtick: 1 }), yaxis: axis(title),
  });
}

function drawRetrieval(element, runs, chosen) {
  const line = (run) => ({
    x: run.retrieval.map((point) => point.fraction), y: run.retrieval.map((point) => point.precision),
    name: run.run, mode: "lines", line: run === chosen ? { color: ACCENT, width: 3 } : { color: GREY, width: 1 },
  });
  const traces = chosen.retrieval.length ? [...runs.filter((run) => run !== chosen), chosen].map(line) : [];
  plot(element, traces, {
    xaxis: axis("fraction of the training set retrieved", { type: "log", dtick: 1, tickformat: "~g" }),
    yaxis: axis("precision"),
  });
}

function drawLearning(element, history) {
  const phases = [...new Set(history.map((row) => row.phase))];
  const traces = phases.flatMap((phase) => ["train", "validation"].map((split) => {
    const points = history.map((row, step) => [step + 1, row.phase === phase ? row[`${split}_loss`] : undefined])
      .filter(([, loss]) => loss !== undefined);
    return {
      x: points.map(([step]) => step), y: points.map(([, loss]) => loss), mode: "lines+markers", marker: { size: 4 },
      name: inert(phases.length > 1 ? `${phase}, ${split}` : split),
    };
  }));
  plot(element, traces, { showlegend: true, legend: { orientation: "h", y: 1.12 }, xaxis: axis("epoch"), yaxis: axis("loss") });
}

function drawMap(element, map, documents, onPick) {
  if (!map) return plot(element, []);
  const places = Map.groupBy(map.documents.keys(), (place) => documents[map.documents[place]][1]);
  const groups = [...places].sort((a, b) => b[1].length - a[1].length);
  const traces = groups.map(([label, members], rank) => ({
    x: members.map((place) => map.x[place]), y: members.map((place) => map.y[place]),
    customdata: members.map((place) => map.documents[place]), hoverinfo: "text",
    hovertext: members.map((place) => inert(cut(`${label} ${documents[map.documents[place]][2]}`, 60))),
    name: inert(cut(label, 18)), showlegend: rank < 10 && label !== "", mode: "markers",
    marker: { size: 5, opacity: 0.75, ...(rank < 10 ? {} : { color: GREY }) },
  }));
  const bare = { visible: false };
  plot(element, traces, { height: 380, showlegend: true, legend: { orientation: "h" }, xaxis: bare, yaxis: bare });
  element.on("plotly_click", (event) => onPick(event.points[0].customdata));
}

function drawConfusion(element, confusion) {
  if (!confusion) return plot(element, []);
  const { classes, counts } = confusion, total = (row) => row.reduce((sum, count) => sum + count, 0) || 1;
  const ticks = { tickvals: [...classes.keys()], ticktext: classes.map((name) => inert(cut(name, 18))), showgrid: false };
  const trace = {
    type: "heatmap", z: counts.map((row) => row.map((count) => count / total(row))), zmin: 0, zmax: 1,
    colorscale: [[0, "#ffffff"], [1, ACCENT]], showscale: false, hoverinfo: "text",
    text: counts.map((row) => row.map((count) => (count ? String(count) : ""))),
    texttemplate: classes.length <= 12 ? "%{text}" : "",
    hovertext: counts.map((row, i) => row.map((count, j) => inert(`${count} of ${classes[i]} taken for ${classes[j]}`))),
  };
  plot(element, [trace], {
    height: 400, xaxis: axis("predicted", ticks), yaxis: axis("true", { ...ticks, autorange: "reversed" }),
  });
}
