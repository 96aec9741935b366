"use strict";

const BUDGETS = { 1: "few_labels_1", 5: "few_labels_5", 20: "few_labels_20", all: "accuracy" };
const standingColour = (found) => colour(["best", "tied", "ahead"].includes(found.standing) ? "good" : "soft");

function showOverview(view) {
  const { metric } = view, { title, definition, kinded } = view.data.metrics[metric] ?? { title: "", definition: "" };
  const runs = view.data.runs.filter((run) => run.figures[metric]?.test !== undefined), found = (run) => run.figures[metric];
  const name = (run) => called(run) + (kinded ? ` (${run.likelihood_kind})` : "");
  const covered = runs[0]?.figures[`${metric}_coverage`]?.test;
  const caveat = covered === undefined ? "" : `The vocabulary covers only ${(100 * covered).toFixed(1)}% of this set. `;
  view.part("definition").textContent = `${caveat}${definition} Green marks the best on validation, and what ties with it on test. Blue and orange mark the two runs that are chosen below.`;
  const height = Math.max(300, 70 + 19 * runs.length);
  plot(view.part("intervals"), runs.length ? [{
    x: runs.map((run) => found(run).test), y: runs.map(name), mode: "markers",
    marker: { size: 9, color: runs.map((run) => standingColour(found(run))) },
    error_x: { ...errorBars(runs.map(found)), color: colour("faint"), width: 0 },
  }] : [], {
    height, xaxis: axis(title), yaxis: axis("", { type: "category", autorange: "reversed", dtick: 1 }),
  }, "No run has this on test.");

  function against(part, key, label) {
    const shade = (run) => (run === view.run ? colour("accent") : run === view.other ? colour("second") : standingColour(found(run)));
    const weight = (run) => 2 * [view.run, view.other].includes(run) + (found(run).standing === "best" || run.uses_labels);
    const points = runs.filter((run) => run[key] !== null).sort((a, b) => weight(b) - weight(a))
      .map((run) => ({ x: Math.max(run[key], 0.01), y: found(run).test, name: called(run), shade: shade(run), sawLabels: run.uses_labels }));
    const each = (field) => points.map((point) => point[field]);
    const chart = plot(view.part(part), points.length ? [{
      x: each("x"), y: each("y"), mode: "markers", hovertext: each("name"), hoverinfo: "text+x+y", cliponaxis: false,
      marker: { size: 10, color: each("shade"), symbol: each("sawLabels").map((saw) => (saw ? "square-open" : "circle")) },
    }] : [], points.length && {
      height: Math.max(height, 360), margin: { l: 10, r: 10, t: 24, b: 10 }, xaxis: logAxis(label, each("x")), yaxis: axis(title),
    }, "This was not measured in this workspace.");
    // Only once the margins have settled are the points where they will stay.
    if (points.length) requestAnimationFrame(() => chart.isConnected && chart._fullLayout && nameWithoutOverlap(chart, points));
  }
  against("costs", "seconds", "seconds to train and to encode the corpus");
  against("speeds", "speed", "documents a second, on one core");

  plotRuns(view.part("budgets"), view, (run, shown) => {
    const points = Object.entries(BUDGETS).filter(([, key]) => run.figures[key]?.test !== undefined && run.figures.few_labels_1);
    const values = points.map(([, key]) => run.figures[key]);
    return {
      x: points.map(([budget]) => budget), y: values.map((value) => value.test), mode: shown ? "lines+markers" : "lines",
      error_y: { visible: shown, ...errorBars(values) },
    };
  }, { xaxis: axis("labels a class", { type: "category" }), yaxis: axis("accuracy on test") }, "This needs a corpus with labels.");
}

// Near a metric's limit, an interval is lopsided.
function errorBars(values) {
  return { array: values.map(({ test, high = test }) => high - test), arrayminus: values.map(({ test, low = test }) => test - low) };
}
