"""The report stage: the leaderboard, the standings and their tables."""

from pipeline.records import current_records
from pipeline.report import tables
from pipeline.report.standings import FORMAT_VERSION, standings
from reprlab.files import read_json, replacing, write_json, write_text
from stages.workspace import HERE


def run() -> None:
    records = current_records()[0]
    entries = standings(records, read_json(HERE.plan("report"))["rank_by"])
    write_text(HERE.leaderboard, tables.leaderboard_csv(entries, records))
    write_json(HERE.standings, {"format_version": FORMAT_VERSION, "runs": entries})
    with replacing(HERE.tables) as folder:
        for name, text in tables.exports(entries).items():
            write_text(folder / name, text)
