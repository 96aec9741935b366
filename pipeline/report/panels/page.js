"use strict";

// The address alone says what is shown, so Back, a reload and a shared link all agree with the pickers.
const address = () => new URLSearchParams(location.hash.slice(1));

class CorpusView {
  constructor(main, data) {
    Object.assign(this, { main, data });
    for (const picker of main.querySelectorAll("[data-key]")) {
      const choices = picker.dataset.key === "metric"
        ? Object.entries(data.metrics).map(([key, { title }]) => [title, key]) : data.runs.map(({ run }) => [run, run]);
      picker.append(...choices.map((choice) => new Option(...choice)));
      picker.autocomplete = "off";
      picker.onchange = () => {
        const chosen = { corpus: main.dataset.name, run: this.run.run, other: this.other.run, metric: this.metric };
        location.hash = new URLSearchParams({ ...chosen, [picker.dataset.key]: picker.value });
      };
    }
    main.querySelectorAll("[data-opens]").forEach((link) => (link.onclick = () => setTimeout(() => goTo("explorer"))));
    this.part("topic-search").oninput = () => showTopics(this);
    this.part("word-search").oninput = () => showNeighbours(this);
    setUpLeaderboard(this);
  }

  part(name) {
    return this.main.querySelector(`[data-part="${name}"]`);
  }

  quote(row) {
    const [id, labels, text] = this.data.documents[row];
    return quote([id, labels].filter(Boolean).join(" · "), text);
  }

  show(chosen) {
    const { runs, metrics } = this.data, named = (key) => runs.find(({ run }) => run === chosen.get(key));
    this.run = named("run") ?? runs[0];
    const others = runs.filter((run) => run !== this.run);
    this.other = named("other") ?? others.find((run) => run.baseline) ?? others[0] ?? this.run;
    this.metric = Object.hasOwn(metrics, chosen.get("metric")) ? chosen.get("metric") : Object.keys(metrics)[0];
    const values = { run: this.run.run, other: this.other.run, metric: this.metric };
    this.main.querySelectorAll("[data-key]").forEach((picker) => (picker.value = values[picker.dataset.key]));
    [showOverview, showPair, showRun, showTopics, showNeighbours].forEach((show) => show(this));
  }
}

const mains = [...document.querySelectorAll("main")], sources = document.querySelectorAll('script[type="application/json"]'), views = [];

function route() {
  const place = Math.max(0, mains.findIndex((main) => main.dataset.name === address().get("corpus")));
  mains.forEach((main, other) => (main.hidden = other !== place));
  document.querySelectorAll("header a").forEach((tab, other) => tab.setAttribute("aria-current", other === place));
  if (mains.length) (views[place] ??= new CorpusView(mains[place], JSON.parse(sources[place].textContent))).show(address());
}

function goTo(name) {
  const section = document.querySelector(`main:not([hidden]) [data-part="${name}"]`);
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

document.querySelectorAll("[data-section]").forEach((button) => (button.onclick = () => goTo(button.dataset.section)));
addEventListener("hashchange", route);
addEventListener("pageshow", route);
matchMedia("(prefers-color-scheme: dark)").onchange = route;
