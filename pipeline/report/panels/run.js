"use strict";

function showRun(view) {
  const { run } = view;
  view.part("warnings").replaceChildren(...[run.failure ?? [], run.warnings].flat().map((text) => styled(element("p", text), "warning")));
  const lacks = Object.entries({ topics: (one) => one.topics.length, "word vectors": (one) => one.neighbours });
  view.part("lacks").replaceChildren(...lacks.filter(([, has]) => !has(run) && view.data.runs.some(has)).map((lack) => view.elsewhere(...lack)));
  showLearning(view.part("learning"), run.learning);
  view.part("figures").replaceChildren(table(["", "Validation", "Test", "95% interval"],
    Object.entries(run.figures).map(([name, { validation, test, low, high }]) =>
      [name, rounded(validation), rounded(test), low === undefined ? "" : `${rounded(low)} to ${rounded(high)}`])));
  view.part("lineage").replaceChildren(...run.lineage.map(({ seed, ...facts }, place) => {
    const block = element("details", element("summary", `${run.run}: the model ${run.model}, seed ${seed}`), styled(table([], Object.entries(facts)), "prose"));
    block.open = place === 0;
    return block;
  }));
}

// A chart for each phase, and an axis for each loss: the two are often different quantities.
function showLearning(holder, history) {
  const phases = [...Map.groupBy(history, (row) => row.phase)];
  holder.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
  holder.replaceChildren();
  holder.closest("article").hidden = !phases.length;
  for (const [phase, rows] of phases) {
    const trace = (key, shade, yaxis) => {
      const known = rows.filter((row) => key in row);
      return { x: known.map((row) => row.epoch), y: known.map((row) => row[key]), mode: "lines+markers", marker: { size: 4 }, line: { color: colour(shade) }, name: key, yaxis };
    };
    plot(holder.appendChild(element("div")), [trace("train_loss", "accent", "y"), trace("validation_loss", "second", "y2")], {
      height: phases.length > 1 ? 200 : 320, xaxis: axis(`epoch of ${phase}`),
      yaxis: axis("training loss", { color: colour("accent") }),
      yaxis2: axis("validation loss", { color: colour("second"), overlaying: "y", side: "right", showgrid: false, tickmode: "auto", visible: rows.some((row) => "validation_loss" in row) }),
    });
  }
}
