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
      picker.onchange = () => (location.hash = this.addressWith({ [picker.dataset.key]: picker.value }));
    }
    main.addEventListener("click", (event) => event.target.closest("[data-opens]") && setTimeout(() => goTo("explorer")));
    this.part("topic-search").oninput = () => showTopics(this);
    this.part("word-search").oninput = () => showNeighbours(this);
    [setUpLeaderboard, setUpSearch, setUpMap, setUpWeakest].forEach((setUp) => setUp(this));
  }

  // What is shown now, with some `changes`.
  addressWith(changes) {
    const other = changes.run === this.other.run ? this.run : this.other;
    return `#${new URLSearchParams({ corpus: this.main.dataset.name, run: this.run.run, other: other.run, metric: this.metric, ...changes })}`;
  }

  // A sentence that links to the runs which have what the shown one lacks.
  elsewhere(lack, has) {
    const links = this.data.runs.filter(has).flatMap(({ run }) => {
      const link = element("a", run);
      link.dataset.opens = run;
      return [link, ", "];
    });
    return styled(element("p", `${this.run.run} has no ${lack}. These runs do: `, ...links.slice(0, -1), "."), "aside");
  }

  part(name) {
    return this.main.querySelector(`[data-part="${name}"]`);
  }

  // A panel that has nothing to show is left out.
  fill(name, content) {
    this.part(name).replaceChildren(content || "");
    this.part(name).closest("article").hidden = !content;
  }

  advised(job) {
    return this.data.runs.find(({ run }) => run === this.data.advised[job]);
  }

  quote(row) {
    const [id, labels, text] = this.data.documents[row];
    return quote([id, labels].filter(Boolean).join(" · "), text);
  }

  show(chosen) {
    const { runs, metrics } = this.data, named = (key) => runs.find(({ run }) => run === chosen.get(key));
    const before = this.run, first = ["routing", "topics", "search", "vectors"].map((job) => this.advised(job)).find(Boolean);
    this.run = named("run") ?? first ?? runs[0];
    const others = runs.filter((run) => run !== this.run);
    this.other = named("other") ?? others.find((run) => run.baseline) ?? others[0] ?? this.run;
    this.metric = Object.hasOwn(metrics, chosen.get("metric")) ? chosen.get("metric")
      : Object.values(first?.jobs ?? {}).find((job) => job.rank === 1 && job.metric)?.metric ?? Object.keys(metrics)[0];
    const values = { run: this.run.run, other: this.other.run, metric: this.metric };
    this.main.querySelectorAll("[data-key]").forEach((picker) => (picker.value = values[picker.dataset.key]));
    [showOverview, showPair, showSearch].forEach((show) => show(this));
    if (this.run !== before) [showRun, showClasses, showMap, showTopics, showNeighbours].forEach((show) => show(this));
    this.main.querySelectorAll("[data-opens]").forEach((link) => (link.href = this.addressWith({ run: link.dataset.opens })));
  }
}

const mains = [...document.querySelectorAll("main")], sources = document.querySelectorAll('script[type="application/json"]'), views = [];

function route() {
  const place = Math.max(0, mains.findIndex((main) => main.dataset.name === address().get("corpus")));
  mains.forEach((main, other) => (main.hidden = other !== place));
  document.querySelectorAll("header a").forEach((tab, other) => tab.setAttribute("aria-current", other === place));
  document.querySelectorAll("[data-section]").forEach((button) => (button.hidden = !mains[place]?.querySelector(`[data-part="${button.dataset.section}"]`)));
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
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  views.forEach((view) => (view.run = undefined)); // so that its charts are drawn again
  route();
};
