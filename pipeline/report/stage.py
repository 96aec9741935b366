"""The report stage: the leaderboard, the standings and their tables."""

from pipeline import ready
from pipeline.records import current_records
from pipeline.report import tables
from pipeline.report.entries import Entry, by_leaderboard
from pipeline.report.exports import exports
from pipeline.report.jobs import advised_runs, winners
from pipeline.report.standings import FORMAT_VERSION, standings
from reprlab.files import read_json, replacing, write_json, write_text
from stages.workspace import HERE


def run() -> None:
    """Rank the current results, and write the leaderboard, the standings, the headline and the tables."""
    records = current_records()[0]
    entries = standings(records, read_json(HERE.plan("report"))["rank_by"])
    write_text(HERE.leaderboard, tables.leaderboard_csv(entries, records))
    made_from = {record.job.name: ready.identity(record.job) for record in records}
    content = {"advised": advised_runs(entries), "made_from": made_from, "runs": entries}
    write_json(HERE.standings, {"format_version": FORMAT_VERSION, **content})
    write_json(
        HERE.headline, {board: _headline(members) for board, members in by_leaderboard(entries).items()}
    )
    with replacing(HERE.tables) as folder:
        for name, text in exports(entries).items():
            write_text(folder / name, text)


def _headline(entries: list[Entry]) -> dict[str, str | float]:
    """Return each job's advised run and its score, for `dvc exp show`.

    People choose experiments by these, so they are validation scores.
    """
    headline: dict[str, str | float] = {}
    for job, (best, metric) in winners(entries).items():
        standing = best["figures"].get(metric, {})
        headline[f"{job}_run"] = best["run"]
        headline |= (
            {f"{job}_score": standing.get("cross_validation", standing["validation"])} if standing else {}
        )
    return headline
