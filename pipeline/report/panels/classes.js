"use strict";

const WEAKEST_CLASSES = 8;

// A class that the test split lacks has no scores.
function classTable(view, classes) {
  const rows = classes.map(([name, size, ...scores]) => {
    const [precision, recall, f1, low, high] = scores.map((score) => score.toFixed(2));
    return [view.data.classes[name], String(size), ...(size ? [precision, recall, f1, `${low}–${high}`] : ["", "", "", "not tested"])];
  });
  const grid = table(["Class", "Rows", "Precision", "Recall", "F1", "95% interval"], rows);
  [...grid.tBodies[0].rows].forEach((row, place) => (row.lastChild.dataset.value = classes[place][6] ?? ""));
  return grid;
}

// By the top of the interval, so that one missed row does not make a class the weakest.
function setUpWeakest(view) {
  const holder = view.part("weakest");
  if (!holder) return;
  const { classes } = view.advised("routing"), untested = classes.filter((row) => !row[1]).length;
  const weakest = classes.filter((row) => row[1] && row[4] < 1).sort((a, b) => a[6] - b[6]).slice(0, WEAKEST_CLASSES);
  holder.parentElement.hidden = !classes.length;
  holder.replaceChildren(
    weakest.length ? classTable(view, weakest) : aside("It makes no mistake on test."),
    aside(`Few rows give a wide interval.${untested ? ` The test split lacks ${untested} of the classes.` : ""} “One run” lists every class.`));
}

function showClasses(view) {
  const { run, data } = view, grid = classTable(view, run.classes);
  grid.querySelectorAll("thead th").forEach((heading) => heading.replaceChildren(element("button", heading.textContent)));
  view.fill("classes", run.classes.length && makeSortable(grid, (view.classOrder ??= {})));
  const confused = run.confused.map(([gold, guess, count]) => [`${data.answers[gold]} → ${data.answers[guess]}`, String(count)]);
  view.fill("confused", confused.length && table(["True → predicted", "Rows"], confused));
}
