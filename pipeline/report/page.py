"""reports/index.html: one file that needs no network."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from pipeline.records import Record, by_run
from pipeline.report import tables
from pipeline.report.details import Details
from pipeline.report.standings import Entry, by_corpus, headline_metrics
from pipeline.report.verdict import verdict
from reprlab.data import report
from reprlab.data.corpus import Corpus
from reprlab.evaluation.catalogue import METRICS, base_name, find_metric
from reprlab.files import hash_json, hash_path, read_json, write_text
from stages import paths

FOLDER = Path(__file__).parent


def write(entries: list[Entry], records: list[Record], missing: list[str], run_ids: dict[str, str]) -> None:
    """Unless the page already shows all this."""
    shown = [entries, missing, run_ids, [[record.fingerprint, record.costs] for record in records]]
    stamp = f"<!-- {hash_json([shown, hash_path(FOLDER)])} -->\n"
    if paths.PAGE.exists() and paths.PAGE.read_bytes().endswith(stamp.encode()):
        return
    from jinja2 import Environment, FileSystemLoader
    from plotly.offline import get_plotlyjs

    seeds = by_run(records)
    corpora = [_corpus(name, members, seeds, run_ids) for name, members in by_corpus(entries).items()]
    environment = Environment(loader=FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("page.html").render(
        corpora=corpora,
        missing=missing,
        tables=tables,
        find_metric=find_metric,
        downloads={name: quote(text) for name, text in tables.exports(entries).items()},
        plotly=get_plotlyjs(),
    )
    write_text(paths.PAGE, page + stamp)


def _corpus(
    name: str, entries: list[Entry], seeds: dict[str, list[Record]], run_ids: dict[str, str]
) -> dict[str, Any]:
    corpus = Corpus.load(paths.CORPORA / name)
    details = Details(corpus, read_json(paths.plan("evaluate"))["protocol"])
    runs = [
        entry
        | details.of(seeds[entry["run"]][0])
        | {"lineage": [_lineage(r, run_ids) for r in seeds[entry["run"]]]}
        for entry in entries
    ]
    names = dict.fromkeys(
        [*headline_metrics(entries), *(key for entry in entries for key in entry["figures"])]
    )
    titles = {
        key: METRICS[key].title if key in METRICS else key for key in names if base_name(key) in METRICS
    }
    return {
        "name": name,
        "entries": entries,
        "metrics": headline_metrics(entries),
        "verdict": verdict(entries),
        "data_report": report.render(corpus.report),
        "data": {"runs": runs, "titles": titles, "documents": details.documents},
    }


def _lineage(record: Record, run_ids: dict[str, str]) -> dict[str, Any]:
    sources = record.recipe["options"]["source"]
    origins = (file["path"] or file["url"] or file["wheel"] for file in sources.values())
    return {
        "seed": record.plan["seed"],
        "MLflow run": run_ids.get(record.job.name, "not logged yet"),
        "sources": ", ".join(dict.fromkeys(origins)),
        "packed corpus": record.lineage["data_hash"],
        "code": record.plan["code"],
        "saved model": record.lineage["model_hash"],
        "protocol": record.protocol,
        **record.plan["parents"],
        **{key: value for key, value in record.costs.items() if key != "format_version"},
        "options": ", ".join(f"{key}: {value}" for key, value in record.plan["options"].items()),
    }
