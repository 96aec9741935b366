"use strict";

function setUpSearch(view) {
  view.part("search").hidden = !view.data.queries.length;
  view.part("query").append(...view.data.queries.map(([query]) => new Option(cut(query, 90))));
  view.part("query").onchange = () => showSearch(view);
}

function showSearch(view) {
  const place = view.part("query").selectedIndex, { queries, found } = view.data;
  if (place < 0) return;
  view.part("answer").replaceChildren(quote("The query", queries[place][0]), styled(quote("A document that answers it", queries[place][1]), "right"));
  view.part("hits").replaceChildren(...[...new Set([view.run, view.other])].map((run) => {
    const hits = (run.hits[place] ?? []).map(([text, answers], rank) =>
      styled(quote(`Hit ${rank + 1}${answers ? " · an answer" : ""}`, found[text]), answers ? "right" : ""));
    return element("div", element("h4", called(run)), ...(hits.length ? hits : [aside(run.hits.length ? "No hit." : "It does not search.")]));
  }));
}
