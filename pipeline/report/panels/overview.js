"use strict";

const BUDGETS = { 1: "few_labels_1", 5: "few_labels_5", 20: "few_labels_20", all: "accuracy" };
const standingColour = (found) => colour(["best", "tied", "ahead"].includes(found.standing) ? "good" : "soft");

function showOverview(view) {
  const { metric } = view, { title, definition, kinded } = view.data.metrics[metric] ?? { title: "", definition: "" };
  const runs = view.data.runs.filter((run) => run.figures[metric]?.test !== undefined), found = (run) => run.figures[metric];
  const name = (run) => run.run + (kinded ? ` (${run.likelihood_kind})` : "") + (run.uses_labels ? " (saw labels)" : "");
  const covered = runs[0]?.figures[`${metric}_coverage`]?.test;
  const caveat = covered === undefined ? "" : `The vocabulary covers only ${(100 * covered).toFixed(1)}% of this set. `;
  view.part("definition").textContent = `${caveat}${definition} Green marks the best on validation, and what ties with it on test.`;
  const height = Math.max(300, 70 + 19 * runs.length);
  plot(view.part("intervals"), runs.length ? [{
    x: runs.map((run) => found(run).test), y: runs.map(name), mode: "markers",
    marker: { size: 9, color: runs.map((run) => standingColour(found(run))) },
    error_x: { ...errorBars(runs.map(found)), color: colour("faint"), width: 0 },
  }] : [], {
    height, xaxis: axis(title), yaxis: axis("", { type: "category", autorange: "reversed", dtick: 1 }),
  }, "No run has this on test.");

  function against(part, key, label, more) {
    const known = runs.filter((run) => run[key] !== null);
    const named = (run) => known.length <= 8 || found(run).standing === "best" || run.baseline || [view.run, view.other].includes(run);
    plot(view.part(part), known.length ? [{
      x: known.map((run) => Math.max(run[key], 0.01)), y: known.map((run) => found(run).test), mode: "markers+text",
      text: known.map((run) => (named(run) ? run.run : "")), textposition: "top center", cliponaxis: false,
      hovertext: known.map(name), hoverinfo: "text+x+y", marker: { size: 10, color: known.map((run) => standingColour(found(run))) },
    }] : [], {
      margin: { l: 10, r: 40, t: 20, b: 10 }, xaxis: axis(label, { type: "log", dtick: 1 }), yaxis: axis(title), ...more,
    }, "This was not measured in this workspace.");
  }
  against("costs", "seconds", "seconds of training, with its parents'", { height });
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
