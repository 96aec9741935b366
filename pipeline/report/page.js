"use strict";

// Strings become text nodes, so nothing from a corpus is ever read as markup.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const table = (rows) => element("table", element("tbody", ...rows.map(
  ([name, ...cells]) => element("tr", element("th", name), ...cells.map((cell) => element("td", cell))))));
const rounded = (value) => (value === undefined ? "" : String(Number(value.toPrecision(4))));

class CorpusView {
  constructor(main) {
    this.main = main;
    this.data = JSON.parse(main.querySelector("script").textContent);
    const { runs, titles } = this.data;
    this.part("metric").append(...Object.entries(titles).map(([key, title]) => new Option(title, key)));
    this.part("run").append(...runs.map((run, place) => new Option(run.run, place)));
    this.part("metric").onchange = () => this.showMetric();
    this.part("run").onchange = () => this.showRun();
    this.part("topic-search").oninput = () => this.showTopics();
    this.part("word-search").oninput = () => this.showNeighbours();
    for (const button of main.querySelectorAll("[data-run]")) {
      button.onclick = () => {
        this.part("run").value = button.dataset.run;
        this.showRun();
        this.part("explorer").scrollIntoView();
      };
    }
    this.showMetric();
    this.showRun();
  }

  part(name) {
    return this.main.querySelector(`[data-part="${name}"]`);
  }

  get run() {
    return this.data.runs[this.part("run").value];
  }

  quote(row) {
    const [id, labels, text] = this.data.documents[row];
    return element("blockquote", element("small", [id, labels].filter(Boolean).join(" · ")), text);
  }

  // A chart takes the width of its panel, which changes as its neighbours are hidden or shown.
  fit() {
    for (const chart of this.main.querySelectorAll("article:not([hidden]) .js-plotly-plot")) {
      Plotly.relayout(chart, { width: chart.clientWidth });
    }
  }

  showMetric() {
    const metric = this.part("metric").value, title = this.data.titles[metric] ?? "";
    drawIntervals(this.part("intervals"), this.data.runs, metric, title);
    drawCosts(this.part("costs"), this.data.runs, metric, title);
    this.fit();
  }

  showRun() {
    const run = this.run;
    drawRetrieval(this.part("retrieval"), this.data.runs, run);
    drawLearning(this.part("learning"), run.learning);
    this.part("picked").replaceChildren();
    drawMap(this.part("map"), run.map, this.data.documents, (row) => this.part("picked").replaceChildren(this.quote(row)));
    drawConfusion(this.part("confusion"), run.confusion);
    this.showTopics();
    this.showNeighbours();
    this.part("figures").replaceChildren(table([
      ["", "validation", "test", "95% interval"],
      ...Object.entries(run.figures).map(([name, { validation, test, low, high }]) =>
        [name, rounded(validation), rounded(test), low === undefined ? "" : `${rounded(low)} to ${rounded(high)}`]),
    ]));
    this.part("lineage").replaceChildren(...run.lineage.map(({ seed, ...facts }, place) => {
      const block = element("details", element("summary", `${run.model}, seed ${seed}`), table(Object.entries(facts)));
      block.open = place === 0;
      return block;
    }));
    this.fit();
  }

  showTopics() {
    const wanted = this.part("topic-search").value.trim().toLowerCase();
    const topics = this.run.topics.filter((topic) => topic.words.some((word) => word.toLowerCase().startsWith(wanted)));
    const buttons = topics.sort((a, b) => b.npmi - a.npmi).map((topic) => {
      const button = element("button", element("small", `NPMI ${topic.npmi.toFixed(2)} `), topic.words.join(" "));
      button.onclick = () => {
        for (const other of buttons) other.setAttribute("aria-pressed", other === button);
        this.part("typical").replaceChildren(...(topic.documents ?? []).map((row) => this.quote(row)));
      };
      return button;
    });
    this.part("topics").closest("article").hidden = !this.run.topics.length;
    this.part("topics").replaceChildren(...(buttons.length ? buttons : ["No topic has that among its top words."]));
    this.part("typical").replaceChildren();
    buttons[0]?.click();
  }

  showNeighbours() {
    const wanted = this.part("word-search").value.trim().toLowerCase();
    const rows = (this.run.neighbours ?? []).filter(([word]) => word.toLowerCase().startsWith(wanted));
    this.part("neighbours").closest("article").hidden = !this.run.neighbours;
    this.part("neighbours").replaceChildren(rows.length
      ? table(rows.map(([word, ...nearest]) => [word, nearest.join(" ")]))
      : "Only the commonest words are here; `reprlab neighbours` has them all.");
  }
}

const mains = [...document.querySelectorAll("main")], tabs = [...document.querySelectorAll("[data-corpus]")];
const views = [];
for (const [chosen, tab] of tabs.entries()) {
  tab.onclick = () => {
    mains.forEach((main, place) => (main.hidden = place !== chosen));
    tabs.forEach((other) => other.setAttribute("aria-pressed", other === tab));
    (views[chosen] ??= new CorpusView(mains[chosen])).fit();
  };
}
tabs[0]?.click();
addEventListener("resize", () => views.forEach((view) => view.main.hidden || view.fit()));
