"use strict";

function showRun(view) {
  const { run, data } = view, names = data.classes;
  view.part("warnings").replaceChildren(...[run.failure ?? [], run.warnings].flat().map((text) => styled(element("p", text), "warning")));
  const heading = ["Class", "Rows", "Precision", "Recall", "F1"].map((title) => element("button", title));
  const classes = run.classes.map(([name, rows, ...scores]) => [names[name], String(rows), ...scores.map((score) => score.toFixed(2))]);
  const unlabelled = "This run has no predicted labels on test.";
  view.part("classes").replaceChildren(classes.length ? makeSortable(table(heading, classes)) : aside(unlabelled));
  const confused = run.confused.map(([gold, guess, count]) => [`${data.answers[gold]} → ${data.answers[guess]}`, String(count)]);
  view.part("confused").replaceChildren(confused.length
    ? table(["True → predicted", "Rows"], confused) : aside(classes.length ? "It makes no mistake on test." : unlabelled));
  showLearning(view.part("learning"), run.learning);
  view.part("figures").replaceChildren(table(["", "Validation", "Test", "95% interval"],
    Object.entries(run.figures).map(([name, { validation, test, low, high }]) =>
      [name, rounded(validation), rounded(test), low === undefined ? "" : `${rounded(low)} to ${rounded(high)}`])));
  view.part("lineage").replaceChildren(...run.lineage.map(({ seed, ...facts }, place) => {
    const block = element("details", element("summary", `${run.model}, seed ${seed}`), styled(table([], Object.entries(facts)), "prose"));
    block.open = place === 0;
    return block;
  }));
}

// A chart for each phase, and an axis for each loss: the two are often different quantities.
function showLearning(holder, history) {
  const phases = [...Map.groupBy(history, (row) => row.phase)];
  holder.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
  holder.replaceChildren(...(phases.length ? [] : [aside("This model is not trained in epochs, so it has no curve.")]));
  for (const [phase, rows] of phases) {
    const trace = (key, shade, yaxis) => {
      const known = rows.filter((row) => key in row);
      return { x: known.map((row) => row.epoch), y: known.map((row) => row[key]), mode: "lines+markers", marker: { size: 4 }, line: { color: colour(shade) }, name: key, yaxis };
    };
    plot(holder.appendChild(element("div")), [trace("train_loss", "accent", "y"), trace("validation_loss", "second", "y2")], {
      height: phases.length > 1 ? 200 : 320, xaxis: axis(`epoch of ${phase}`),
      yaxis: axis("training loss", { color: colour("accent") }),
      yaxis2: axis("validation loss", { color: colour("second"), overlaying: "y", side: "right", showgrid: false, tickmode: "auto" }),
    });
  }
}
