"use strict";

const SHOWN_WORDS = 50;

// One list box, so that any number of topics is one stop for Tab.
function showTopics(view) {
  const wanted = view.part("topic-search").value.trim().toLowerCase(), all = view.run.topics;
  const topics = all.filter((topic) => (topic.phrases ?? topic.words).some((word) => word.toLowerCase().includes(wanted)));
  const title = (topic) => (topic.name === undefined ? topic.words.join(" ") : `${topic.name} (${topic.size.toLocaleString("en")})`);
  const list = Object.assign(element("select", ...topics.map((topic) => new Option(title(topic)))), { size: 14, ariaLabel: "Topics" });
  const chosen = (view.chosenTopics ??= new Map());
  list.selectedIndex = Math.max(0, topics.indexOf(chosen.get(view.run)));
  list.onchange = () => {
    const topic = topics[list.selectedIndex];
    if (topic) chosen.set(view.run, topic);
    view.part("typical").replaceChildren(...(topic ? [
      element("p", (topic.phrases ?? topic.words).join(", ")),
      ...(topic.examples ?? []).map(([id, text]) => quote(id, text)), ...(topic.documents ?? []).map((row) => view.quote(row)),
    ] : []));
  };
  view.fill("topics", all.length && (topics.length ? list : aside("No topic has that among its words.")));
  list.onchange();
}

function showNeighbours(view) {
  const { neighbours, corpus } = view.run, wanted = view.part("word-search").value.trim().toLowerCase();
  if (!neighbours) return view.fill("neighbours");
  const words = view.data.vocabularies[corpus], ids = unpacked(neighbours.ids), rows = [];
  for (let start = 0; start < ids.length; start += neighbours.width) {
    const word = words[ids[start]].toLowerCase();
    if (word.startsWith(wanted)) rows[word === wanted ? "unshift" : "push"](start);
  }
  const cells = rows.slice(0, SHOWN_WORDS).map((start) =>
    [words[ids[start]], [...ids.subarray(start + 1, start + neighbours.width)].map((id) => words[id]).join(" ")]);
  view.fill("neighbours", cells.length
    ? styled(table([], cells), "prose") : aside(`None of this page's ${ids.length / neighbours.width} words begins so.`));
}
