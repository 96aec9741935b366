"""reports/index.html: one file that needs no network."""

import json
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pipeline.records import Record, by_run
from pipeline.report import tables
from pipeline.report.advice import training_seconds
from pipeline.report.details import Details
from pipeline.report.entries import Entry, by_leaderboard, headline_metrics
from pipeline.report.exports import exports
from pipeline.report.glossary import glossary
from pipeline.report.jobs import field_for
from pipeline.report.ready_runs import advice_for, router_promises
from pipeline.report.seeds import Seeds
from pipeline.report.verdict import verdict
from reprlab.data import report
from reprlab.data.corpus import Corpus
from reprlab.data.sources import File
from reprlab.evaluation.catalogue import METRICS, base_name, find_metric, plain_name
from reprlab.files import hash_json, hash_path, read_json, replacing
from reprlab.metrics.uncertainty import interval
from reprlab.models.registry import family_of
from reprlab.privacy import withheld_bits, withhold
from stages.workspace import HERE

FOLDER = Path(__file__).parent
# The pairs grow with the square of the runs, so only those among this many are tested for the page.
PAIRED_RUNS = 120
# Why two runs' scores do not compare, by what they would have to share.
APART = {
    "likelihood_kind": "the likelihoods are of two kinds",
    "scored_topics": "their numbers of topics differ",
}


class Night(NamedTuple):
    """What the page shows of the workspace, beside its results."""

    # The jobs that have no result, and a sentence on those that were left behind.
    missing: list[str]
    scope: str
    # The `day` and the sentences on the `data` of the last run that changed a result.
    news: dict[str, Any]
    # For each leaderboard, its lasting themes.
    themes: dict[str, list[dict[str, Any]]]
    # Each job's MLflow run; and for each corpus and job, the history of its champion.
    run_ids: dict[str, str]
    champions: dict[str, dict[str, Any]]


def write(entries: list[Entry], records: list[Record], night: Night) -> None:
    """Write the page for the standings `entries` and the `records` behind them, unless it shows all that."""
    audits = {path.stem: read_json(path) for path in HERE.state("audits").glob("*.json")}
    shown = [entries, night, audits, [[record.fingerprint, record.costs] for record in records]]
    stamp = f"<!-- {hash_json([shown, hash_path(FOLDER)])} -->\n"
    if HERE.page.exists() and HERE.page.read_bytes().endswith(stamp.encode()):
        return
    from jinja2 import Environment, FileSystemLoader
    from plotly.offline import get_plotlyjs

    seeds = by_run(records)
    corpora = [
        _corpus(name, members, seeds, night.run_ids, audits)
        for name, members in by_leaderboard(entries).items()
    ]
    environment = Environment(loader=FileSystemLoader(FOLDER / "panels"), autoescape=True, trim_blocks=True)
    environment.filters["breakable"] = _breakable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("page.html").render(
        corpora=corpora,
        night=night,
        tables=tables,
        find_metric=find_metric,
        downloads={name: quote(text) for name, text in exports(entries).items()},
        plotly=get_plotlyjs(),
    )
    with replacing(HERE.page) as fresh:
        fresh.write_text(page + stamp, encoding="utf-8")
        withhold(withheld_bits([HERE.corpora], HERE.page), fresh)  # it quotes documents


def _breakable(text: str) -> Any:
    """Return `text` as HTML in which a long name may be broken after an underscore."""
    from jinja2.filters import do_mark_safe

    return do_mark_safe("_<wbr>").join(text.split("_"))


def _corpus(
    name: str,
    entries: list[Entry],
    seeds: dict[str, list[Record]],
    run_ids: dict[str, str],
    audits: dict[str, Any],
) -> dict[str, Any]:
    """Return all that the page shows of the leaderboard `name`."""
    corpus, protocol = Corpus.load(HERE.corpora / name), read_json(HERE.plan("evaluate"))["protocol"]
    details, headline = Details(corpus, protocol), headline_metrics(entries)
    runs = [
        {**entry, **details.of(seeds[entry["run"]][0]), **_about(entry["run"], seeds, run_ids)}
        for entry in entries
    ]
    for run in runs:
        run["figures"] = {key: found for key, found in run["figures"].items() if not _is_promise(key)}
    names = dict.fromkeys([*headline, *(key for entry in entries for key in entry["figures"])])
    metrics = {key: _described(key) for key in names if base_name(key) in METRICS and not _is_promise(key)}
    gaps = _gaps([Seeds(seeds[entry["run"]]) for entry in entries[:PAIRED_RUNS]], headline)
    hashes = (seeds[entry["run"]][0].lineage["data_hash"] for entry in entries)
    advice = {card.job: card for card in advice_for(entries, seeds)}
    levels = router_promises(entries)
    promise = None if levels is None else {"run": advice["routing"].run, "levels": levels}
    data_report = report.render(corpus.report)
    return {
        "name": name,
        "entries": entries,
        "metrics": headline,
        "verdict": verdict(entries),
        "advice": advice,
        "fields": {job: field_for(job, entries) for job in advice},
        "warnings": [line for line in data_report.splitlines() if line.startswith("Warning: ")],
        "data_report": data_report,
        "audit": next((audits[digest] for digest in hashes if digest in audits), None),
        "protocol": protocol,
        "promise": promise,
        "auditor": next((e["run"] for e in entries if _can_audit(seeds[e["run"]][0], corpus)), None),
        "notes": glossary(entries),
        "data": {
            "advised": {job: card.run for job, card in advice.items()},
            "promise": promise,
            "runs": runs,
            "metrics": metrics,
            "gaps": gaps,
            **details.shared(),
        },
    }


def _is_promise(metric: str) -> bool:
    """Return whether a `metric` is validation's own promise. The page shows the router's instead."""
    return base_name(plain_name(metric)) in ("coverage_at_95", "precision_at_95")


def _can_audit(record: Record, corpus: Corpus) -> bool:
    return (
        corpus.schema.kind == "text"
        and "vector_width" in record.summary
        and not record.summary["uses_labels"]
    )


def _described(name: str) -> dict[str, Any]:
    metric = find_metric(name)
    shown = {key: getattr(metric, key) for key in ("definition", "digits", "sign")}
    return shown | {
        "title": metric.title if name in METRICS else name,
        "isHeadline": metric.headline and name in METRICS,
        "apart": APART.get(metric.compares_within or "", "it needs several seeds of both"),
        "kinded": metric.measure == "likelihood",
    }


def _gaps(runs: list[Seeds], metrics: list[str]) -> dict[str, dict[str, list[float]]]:
    """Return each metric's paired difference and its interval, for each pair of places among `runs`."""
    scores = [
        {m: (run.kind(m), run.scores("test", m)) for m in metrics if m in run.names("test")} for run in runs
    ]
    return {
        f"{first},{second}": {
            metric: [round(end, 6) for end in (gap.value, gap.low, gap.high)]
            for metric in metrics
            if metric in first_scores
            and metric in second_scores
            and first_scores[metric][0] == second_scores[metric][0]
            if (gap := interval(first_scores[metric][1], second_scores[metric][1]))
        }
        for (first, first_scores), (second, second_scores) in combinations(enumerate(scores), 2)
    }


def _about(run: str, seeds: dict[str, list[Record]], run_ids: dict[str, str]) -> dict[str, Any]:
    """Return a run's family, costs, settings and lineage for the page."""
    first = seeds[run][0]
    return {
        "family": family_of(first.plan["model"]),
        "baseline": "baseline" in first.summary,
        "seconds": training_seconds(run, seeds),
        "speed": first.costs.get("documents_per_second"),
        "settings": {
            "model": first.plan["model"],
            "corpus": first.plan["corpus"],
            **first.plan["parents"],
            **first.plan["options"],
            **first.summary.get("chosen", {}),
        },
        "lineage": [_lineage(record, run_ids) for record in seeds[run]],
    }


def _lineage(record: Record, run_ids: dict[str, str]) -> dict[str, Any]:
    sources, run_id = record.recipe["options"]["source"], run_ids.get(record.job.name)
    origins = (File(**file).origin for file in sources.values())
    views = record.summary.get("selection", {}).get("chosen", [])
    return {
        "seed": record.plan["seed"],
        "to rebuild it": f"reprlab reproduce {run_id}" if run_id else "reprlab repro",
        "options": ", ".join(f"{key}: {json.dumps(value)}" for key, value in record.plan["options"].items()),
        **record.plan["parents"],
        **(
            {"weighed on validation": ", ".join(f"{v['model']} {v['share']:.0%}" for v in views)}
            if views
            else {}
        ),
        **{f"left out: {what}": reason for what, reason in record.summary["skipped"].items()},
        **{key.replace("_", " "): value for key, value in record.costs.items() if key != "format_version"},
        "sources": ", ".join(dict.fromkeys(origins)),
        "MLflow run": run_id or "not logged yet",
        "packed corpus": record.lineage["data_hash"],
        "code": record.plan["code"],
        "saved model": record.lineage["model_hash"],
        "protocol": record.protocol,
    }
