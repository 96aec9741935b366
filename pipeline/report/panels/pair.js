"use strict";

const SHOWN_DISAGREEMENTS = 8, NO_LABELS = "This needs both runs to have predicted labels.";

function showPair(view) {
  showGaps(view);
  const { run, other } = view, names = [run.run, other.run], text = (value) => (value === undefined ? "" : JSON.stringify(value));
  const keys = Object.keys({ ...run.settings, ...other.settings }).filter((key) => text(run.settings[key]) !== text(other.settings[key]));
  const settings = keys.map((key) => [key, text(run.settings[key]), text(other.settings[key])]);
  view.part("settings").replaceChildren(keys.length ? styled(table(["", ...names], settings), "prose") : aside("None."));
  const theirs = new Map(other.classes.map((row) => [row[0], row[4]]));
  const gaps = run.classes.filter(([name]) => theirs.has(name)).map(([name, , , , f1]) => [name, f1, theirs.get(name), f1 - theirs.get(name)]);
  const widest = gaps.filter((row) => row[3]).sort((a, b) => Math.abs(b[3]) - Math.abs(a[3])).slice(0, 30);
  view.part("class-gaps").replaceChildren(widest.length
    ? table(["Class", ...names, "Gap"], widest.map(([name, a, b, gap]) => [view.data.classes[name], a.toFixed(2), b.toFixed(2), signed(gap, 2)]))
    : aside(gaps.length ? "None." : NO_LABELS));
  plotRuns(view.part("retrieval"), view, (one) => ({ x: one.retrieval.map(([x]) => x), y: one.retrieval.map(([, y]) => y) }), {
    xaxis: axis("share of the training set retrieved", { type: "log", dtick: 1, tickformat: "~g" }), yaxis: axis("precision"),
  }, "This needs a corpus with labels.");
  plotRuns(view.part("coverage"), view, (one) => ({ x: one.coverage.map(([x]) => x), y: one.coverage.map(([, y]) => y) }), {
    xaxis: axis("share answered, surest first", { tickformat: ".0%" }), yaxis: axis("precision"),
  }, "This needs a corpus with labels.");
  view.part("disagreements").replaceChildren(...(run.predicted && other.predicted
    ? [onlyRight(view, run, other), onlyRight(view, other, run)] : [aside(NO_LABELS)]));
}

function showGaps(view) {
  const { run, other, data } = view, [first, second] = [run, other].map((one) => data.runs.indexOf(one));
  const known = data.gaps[`${Math.min(first, second)},${Math.max(first, second)}`] ?? {}, flip = first < second ? 1 : -1;
  const rows = Object.entries(known).map(([metric, [gap, ...ends]]) => {
    const { title, digits, sign } = data.metrics[metric], value = flip * gap;
    const [low, high] = ends.map((end) => flip * end).sort((a, b) => a - b);
    const verdict = low <= 0 && 0 <= high ? "cannot be told apart" : `${(sign * value > 0 ? run : other).run} is better`;
    const span = `${signed(low, digits)} to ${signed(high, digits)}`;
    return [title, ...[run, other].map((one) => one.figures[metric].test.toFixed(digits)), signed(value, digits), span, verdict];
  });
  view.part("gaps").replaceChildren(
    rows.length ? table(["", run.run, other.run, "Difference", "95% interval", "Verdict"], rows)
      : aside(run === other ? "Choose two different runs." : "This page has no paired test of these two."),
    element("code", `reprlab compare ${run.run} ${other.run}`));
}

function onlyRight(view, right, wrong) {
  const [ours, theirs] = [right, wrong].map((run) => unpacked(run.predicted)), { tested, answers } = view.data;
  const rows = [...tested.keys()].filter((row) => ours[row] === tested[row][1] && theirs[row] !== tested[row][1]);
  const quotes = rows.slice(0, SHOWN_DISAGREEMENTS).map((row) =>
    quote(`${tested[row][0]} · ${answers[ours[row]]}; ${wrong.run} says ${answers[theirs[row]]}`, tested[row][2]));
  return element("div", aside(`Only ${right.run}: ${rows.length} of the ${tested.length} in this page.`), ...quotes);
}
