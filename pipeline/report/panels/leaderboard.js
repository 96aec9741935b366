"use strict";

// The whole table is one stop for Tab, and the arrow keys move inside it.
function setUpLeaderboard(view) {
  const grid = makeSortable(view.main.querySelector(".leaderboard"));
  const links = () => [...grid.querySelectorAll("tbody tr:not([hidden]) a")];
  const rest = (chosen = links()[0]) => grid.querySelectorAll("tbody a").forEach((link) => (link.tabIndex = link === chosen ? 0 : -1));
  grid.addEventListener("sorted", () => rest());
  grid.tBodies[0].onkeydown = (event) => {
    const next = links()[links().indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    rest(next);
    next.focus();
  };
  view.part("filter").oninput = () => {
    const wanted = view.part("filter").value.toLowerCase().split(/\s+/), rows = [...grid.tBodies[0].rows];
    rows.forEach((row) => (row.hidden = !wanted.every((word) => row.dataset.words.toLowerCase().includes(word))));
    view.part("shown").textContent = `${links().length} of ${rows.length} runs`;
    rest();
  };
  view.part("filter").oninput();
}
