"""Write the tables of docs/studies/paper.md from a finished workspace of the study `paper`."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.report.entries import Entry
from pipeline.report.standings import FORMAT_VERSION
from pipeline.report.tables import cell
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.files import read_versioned, write_text
from stages.workspace import HERE

PAGE = Path(__file__).parent.parent / "docs/studies/paper.md"
METRICS = ("perplexity", "ir_precision", "f1_macro")
TITLES = [find_metric(metric).title for metric in METRICS]
# Gupta, Chaudhary, Buettner and Schütze 2019, Tables 1 and 4: the full softmax, in the order of METRICS.
SHALLOW = ("docnade", "idocnade", "docnadee", "idocnadee")
PUBLISHED = {
    "20NSshort": [(646, 0.25, 0.428), (639, 0.26, 0.456), (638, 0.28, 0.473), (633, 0.28, 0.518)],
    "TREC6": [(64, 0.54, 0.804), (61, 0.56, 0.808), (62, 0.56, 0.854), (60, 0.57, 0.842)],
    "TMNtitle": [(711, 0.44, 0.624), (670, 0.46, 0.632), (668, 0.54, 0.697), (664, 0.55, 0.696)],
    "TMN": [(592, 0.60, 0.740), (560, 0.64, 0.751), (563, 0.64, 0.765), (561, 0.66, 0.771)],
}
# The runs that contest the paper's best, and those that are shown beside them.
TUNED = ("likelihood", "mixture", "retrieval", "wide")
PLAIN = ("plain_likelihood", "plain_retrieval", "plain_wide")
OTHERS = ("defaults", "unigram", "tfidf", "joined")


class Study:
    def __init__(self, workspace: Path) -> None:
        runs = read_versioned(workspace / HERE.standings, "report", FORMAT_VERSION)["runs"]
        self.runs = {entry["run"]: entry for entry in runs}

    def run(self, corpus: str, name: str) -> Entry:
        prefix = "newsgroups" if corpus == "20NSshort" else corpus.lower()
        return self.runs.get(f"{prefix}_{name}", {"figures": {}, "seeds": []})

    def test(self, corpus: str, name: str, metric: str) -> float | None:
        return self.run(corpus, name)["figures"].get(metric, {}).get("test")

    def shown(self, corpus: str, name: str, metric: str) -> str:
        found = cell(self.run(corpus, name), metric)
        return f"{found['value']} {found['interval']}".strip()

    def chosen(self, corpus: str, metric: str, runs: Iterable[str]) -> str:
        """On validation."""
        figures = {name: self.run(corpus, name)["figures"] for name in runs}
        scores = {name: found[metric]["validation"] for name, found in figures.items() if found}
        return max(scores, key=lambda name: find_metric(metric).sign * scores[name])

    def best(self, runs: Iterable[str] = TUNED) -> Iterator[list[str]]:
        yield ["Corpus", "Metric", "Paper's best", "Ours", "Run", "Verdict"]
        for corpus, published in PUBLISHED.items():
            for metric, column in zip(METRICS, zip(*published, strict=True), strict=True):
                sign, name = find_metric(metric).sign, self.chosen(corpus, metric, runs)
                theirs, ours = sign * max(sign * v for v in column), self.run(corpus, name)["figures"][metric]
                described = [
                    corpus,
                    find_metric(metric).title,
                    f"{theirs:g}",
                    self.shown(corpus, name, metric),
                ]
                yield [*described, f"`{name}`", _beats(ours, theirs, sign)]

    def replication(self) -> Iterator[list[str]]:
        yield ["Corpus", "Model", *(f"{title}: paper, ours" for title in TITLES)]
        for corpus, published in PUBLISHED.items():
            for model, theirs in zip(SHALLOW, published, strict=True):
                names = [f"paper_{model}_{unit}" for unit in ("sigmoid", "tanh", "tanh")]
                ours = [self.shown(corpus, *pair) for pair in zip(names, METRICS, strict=True)]
                if perplexity := self.test(corpus, names[0], "perplexity"):
                    ours[0] += f" ({perplexity / theirs[0] - 1:+.1%})"
                    cells = (b and f"{a:g}, {b}" for a, b in zip(theirs, ours, strict=True))
                    yield [corpus, f"`{model}`", *cells]

    def defaults(self) -> Iterator[list[str]]:
        yield ["Corpus", *(f"{title}: paper, ours" for title in TITLES)]
        for corpus, (theirs, *_) in PUBLISHED.items():
            ours = (self.shown(corpus, "defaults", metric) for metric in METRICS)
            yield [corpus, *(f"{a:g}, {b}" for a, b in zip(theirs, ours, strict=True))]

    def every_run(self, corpus: str) -> Iterator[list[str]]:
        yield ["Run", "Seeds", *TITLES]
        for name in (*TUNED, *OTHERS):
            if seeds := len(self.run(corpus, name)["seeds"]):
                yield [f"`{name}`", str(seeds), *(self.shown(corpus, name, metric) for metric in METRICS)]

    def coherence(self) -> Iterator[list[str]]:
        metrics = ("c_v", "c_v_random", "npmi", "npmi_random")
        yield [
            "Corpus",
            "C_v of `defaults`",
            "C_v of random words",
            "NPMI of `defaults`",
            "NPMI of random words",
        ]
        for corpus in PUBLISHED:
            yield [corpus, *(written(metric, self.test(corpus, "defaults", metric)) for metric in metrics)]


def _beats(ours: dict[str, float], theirs: float, sign: int) -> str:
    if ours["low"] <= theirs <= ours["high"]:
        return "tie"
    return "**ahead**" if sign * ours["test"] > sign * theirs else "**behind**"


def markdown(rows: Iterable[list[str]]) -> str:
    heading, *body = rows
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *body))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    study = Study(parser.parse_args().workspace)
    tables = {name: getattr(study, name)() for name in ("best", "replication", "defaults", "coherence")}
    tables |= {corpus: study.every_run(corpus) for corpus in PUBLISHED}
    tables["plain"] = study.best(PLAIN)
    place = r"(<!-- table: (\w+) -->\n)(?:\|.*\n)*"
    write_text(PAGE, re.sub(place, lambda m: m[1] + markdown(tables[m[2]]), PAGE.read_text(encoding="utf-8")))


if __name__ == "__main__":
    main()
