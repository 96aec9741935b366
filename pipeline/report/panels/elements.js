"use strict";

// Strings become text nodes, so nothing from a corpus is ever read as markup.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const styled = (node, name) => Object.assign(node, { className: name });
const aside = (text) => styled(element("p", text), "aside");
const quote = (caption, text) => element("blockquote", element("small", caption), text);
const rounded = (value) => (value === undefined ? "" : String(Number(value.toPrecision(4))));
const signed = (value, digits) => (value > 0 ? "+" : "") + value.toFixed(digits);
// Wherever runs stand side by side, one that was trained on the labels says so.
const called = (run) => run.run + (run.uses_labels ? " (saw labels)" : "");
const unpacked = (text) => new Uint16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);

// A long name is broken after an underscore, and not in the middle of a word.
const breakable = (text) => text.split(/(?<=_)/).flatMap((piece) => [element("wbr"), piece]).slice(1);

function table(heading, rows) {
  const body = rows.map(([name, ...cells]) => element("tr", element("th", ...breakable(name)), ...cells.map((cell) => element("td", cell))));
  const head = heading.length ? [element("thead", element("tr", ...heading.map((title) => element("th", ...breakable(title)))))] : [];
  const grid = element("table", ...head, element("tbody", ...body));
  grid.style.setProperty("--numbers", Math.max(1, heading.length - 1));
  return grid;
}

// A click on a heading puts the best first, a second the worst, and a third restores the order. Blanks stay last.
// The `order` that it keeps can be given to a later table.
function makeSortable(grid, order = {}) {
  const body = grid.tBodies[0], original = [...body.rows], headings = [...grid.tHead.rows[0].cells];
  function sort() {
    const { column, clicks } = order, heading = headings[column];
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    const direction = (column ? -(heading.dataset.sign ?? 1) : 1) * (clicks === 1 ? 1 : -1);
    const value = (row) => row.cells[column].dataset.value ?? row.cells[column].textContent;
    const compare = (a, b) => (a === "") - (b === "") || direction * (column ? a - b : a.localeCompare(b));
    if (clicks) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    body.append(...(clicks ? original.toSorted((a, b) => compare(value(a), value(b))) : original));
    grid.dispatchEvent(new Event("sorted"));
  }
  headings.forEach((heading, column) => heading.querySelector("button")?.addEventListener("click", () => {
    Object.assign(order, { column, clicks: order.column === column ? (order.clicks + 1) % 3 : 1 });
    sort();
  }));
  if (order.clicks) sort();
  return grid;
}
