"""The report stage: the leaderboard, the standings and their tables."""

from pipeline.records import current_records
from pipeline.report import tables
from pipeline.report.advice import winners
from pipeline.report.standings import FORMAT_VERSION, by_corpus, standings
from reprlab.files import read_json, replacing, write_json, write_text
from stages.workspace import HERE


def run() -> None:
    records = current_records()[0]
    entries = standings(records, read_json(HERE.plan("report"))["rank_by"])
    write_text(HERE.leaderboard, tables.leaderboard_csv(entries, records))
    advised = {
        board: {job: best["run"] for job, (best, _) in winners(members).items()}
        for board, members in by_corpus(entries).items()
    }
    write_json(HERE.standings, {"format_version": FORMAT_VERSION, "advised": advised, "runs": entries})
    with replacing(HERE.tables) as folder:
        for name, text in tables.exports(entries).items():
            write_text(folder / name, text)
