"use strict";

const SHOWN_DISAGREEMENTS = 8, NO_LABELS = "This needs both runs to have predicted labels.";

function showPair(view) {
  showGaps(view);
  const { run, other } = view, names = [run, other].map(called), text = (value) => (value === undefined ? "" : JSON.stringify(value));
  const keys = Object.keys({ ...run.settings, ...other.settings }).filter((key) => text(run.settings[key]) !== text(other.settings[key]));
  const settings = keys.map((key) => [key, text(run.settings[key]), text(other.settings[key])]);
  view.part("settings").replaceChildren(keys.length ? styled(table(["", ...names], settings), "prose") : aside("None."));
  const theirs = new Map(other.classes.filter((row) => row[1]).map((row) => [row[0], row[4]]));
  const gaps = run.classes.filter(([name]) => theirs.has(name)).map(([name, , , , f1]) => [name, f1, theirs.get(name), f1 - theirs.get(name)]);
  const widest = gaps.filter((row) => row[3]).sort((a, b) => Math.abs(b[3]) - Math.abs(a[3])).slice(0, 30);
  view.part("class-gaps").replaceChildren(widest.length
    ? table(["Class", ...names, "Gap"], widest.map(([name, a, b, gap]) => [view.data.classes[name], a.toFixed(2), b.toFixed(2), signed(gap, 2)]))
    : aside(gaps.length ? "None." : NO_LABELS));
  plotRuns(view.part("retrieval"), view, (one) => ({ x: one.retrieval.map(([x]) => x), y: one.retrieval.map(([, y]) => y) }), {
    xaxis: axis("share of the training set retrieved", { type: "log", dtick: 1, tickformat: "~g" }), yaxis: axis("precision"),
  }, "This needs a corpus with labels.");
  const { promise } = view.data, promised = promise?.levels.length ? [{
    x: promise.levels.map(([, x]) => x), y: promise.levels.map(([y]) => y), mode: "markers", name: `promised by ${promise.run}`,
    marker: { size: 8, symbol: "diamond", color: colour("good") },
  }] : [];
  plotRuns(view.part("coverage"), view, (one) => ({ x: one.coverage.map(([x]) => x), y: one.coverage.map(([, y]) => y) }), {
    xaxis: axis("share answered, surest first", { tickformat: ".0%" }), yaxis: axis("precision"),
  }, "This needs a corpus with labels.", promised);
  showCurves(view);
  view.part("disagreements").replaceChildren(...(run.predicted && other.predicted
    ? [onlyRight(view, run, other), onlyRight(view, other, run)] : [aside(NO_LABELS)]));
}

function showGaps(view) {
  const { run, other, data } = view, [first, second] = [run, other].map((one) => data.runs.indexOf(one));
  const known = data.gaps[`${Math.min(first, second)},${Math.max(first, second)}`] ?? {}, flip = first < second ? 1 : -1;
  const rows = Object.entries(known).map(([metric, [gap, ...ends]]) => {
    const { title, digits, sign } = data.metrics[metric], order = sign * flip * gap > 0 ? [run, other] : [other, run];
    const [low, high] = ends.map((end) => (gap < 0 ? -end : end)).sort((a, b) => a - b);
    const span = `${signed(low, digits)} to ${signed(high, digits)}`, scores = [run, other].map((one) => one.figures[metric].test.toFixed(digits));
    return [title, ...scores, signed(Math.abs(gap), digits), span, verdictOn(metric, low <= 0 ? [] : order)];
  });
  for (const [metric, { title, digits, isHeadline, apart }] of Object.entries(data.metrics)) {
    const scores = [run, other].map((one) => one.figures[metric]?.test?.toFixed(digits));
    if (rows.length && isHeadline && !known[metric] && scores.every(Boolean)) rows.push([title, ...scores, "–", "–", `not comparable: ${apart}`]);
  }
  view.part("gaps").replaceChildren(
    rows.length ? styled(table(["", called(run), called(other), "The better by", "95% interval", "Verdict"], rows), "verdicts")
      : aside(run === other ? "Choose two different runs." : "This page has no paired test of these two."),
    element("code", `reprlab compare ${run.run} ${other.run}`));
}

function verdictOn(metric, [better, worse]) {
  if (!better) return "cannot be told apart";
  const isTie = (one, best) => one.figures[metric].standing === "tied" && one.figures[metric].best === best.run;
  const tie = isTie(better, worse) || isTie(worse, better) ? " taken alone; the leaderboard corrects for its many comparisons, and calls this a tie" : "";
  return `${better.run} is better${tie}${better.uses_labels && !worse.uses_labels ? ", but it saw the labels" : ""}`;
}

// Two models of one family share an axis. Otherwise their losses are different quantities, and each has its own.
function showCurves(view) {
  const curves = [[view.run, "accent"], [view.other, "second"]].filter(([run], place) => run.learning.length && (!place || run !== view.run))
    .map(([run, shade]) => ({ run, shade, key: run.learning.some((row) => "validation_loss" in row) ? "validation_loss" : "train_loss" }));
  const [first, second] = curves, isShared = !second || (first.run.family === second.run.family && first.key === second.key && first.run.family !== "derived");
  const title = ({ run, key }) => (isShared ? "" : `${cut(run.run, 20)}: `) + (key === "train_loss" ? "training loss" : "validation loss");
  const traces = curves.map(({ run, shade, key }, place) => {
    const rows = run.learning.filter((row) => key in row && row.phase === run.learning[0].phase);
    return {
      x: rows.map((row) => row.epoch), y: rows.map((row) => row[key]), name: called(run), mode: "lines+markers", marker: { size: 5 },
      line: { color: colour(shade) }, yaxis: place && !isShared ? "y2" : "y",
    };
  });
  plot(view.part("curves"), traces, first && {
    ...LEGEND, xaxis: axis("epoch"), yaxis: axis(title(first), isShared ? {} : { color: colour(first.shade) }),
    ...(isShared ? {} : { yaxis2: axis(title(second), { color: colour("second"), overlaying: "y", side: "right", showgrid: false, tickmode: "auto" }) }),
  }, "Neither run is trained in epochs.");
}

function onlyRight(view, right, wrong) {
  const [ours, theirs] = [right, wrong].map((run) => unpacked(run.predicted)), { tested, answers } = view.data;
  const rows = [...tested.keys()].filter((row) => ours[row] === tested[row][1] && theirs[row] !== tested[row][1]);
  const quotes = rows.slice(0, SHOWN_DISAGREEMENTS).map((row) =>
    quote(`${tested[row][0]} · ${answers[ours[row]]}; ${wrong.run} says ${answers[theirs[row]]}`, tested[row][2]));
  return element("div", aside(`Only ${right.run}: ${rows.length} of the ${tested.length} in this page.`), ...quotes);
}
