"use strict";

// The runs whose hits each panel of searches shows.
const SEARCHERS = {
  advised: (view) => [view.advised("search")], one: (view) => [view.run], pair: (view) => [...new Set([view.run, view.other])],
};

function setUpSearch(view) {
  view.query = 0;
  for (const panel of view.main.querySelectorAll("[data-searches]")) {
    const picker = Object.assign(element("select", ...view.data.queries.map(([query]) => new Option(cut(query, 90)))), { ariaLabel: "Query" });
    picker.onchange = () => {
      view.query = picker.selectedIndex;
      showSearch(view);
    };
    const note = view.data.areQueriesMade ? [aside("These queries were cut out of your documents. They show what a run finds, and rank nothing.")] : [];
    panel.append(...note, picker, styled(element("div"), "hits"));
  }
}

function showSearch(view) {
  const { queries, found } = view.data;
  for (const panel of view.main.querySelectorAll("[data-searches]")) {
    const runs = SEARCHERS[panel.dataset.searches](view).filter((run) => run.hits.length);
    panel.hidden = !runs.length;
    if (panel.hidden) continue;
    panel.querySelector("select").selectedIndex = view.query;
    const columns = runs.map((run) => {
      const hits = run.hits[view.query].map(([text, answers], rank) =>
        styled(quote(`Hit ${rank + 1}${answers ? " · an answer" : ""}`, found[text]), answers ? "right" : ""));
      return element("div", element("h4", called(run)), ...(hits.length ? hits : [aside("No hit.")]));
    });
    const [query, answer] = queries[view.query];
    const asked = styled(element("div", quote("The query", query), styled(quote("A document that answers it", answer), "right")), "asked");
    panel.querySelector(".hits").replaceChildren(asked, styled(element("div", ...columns), "panels"));
  }
}
