"""The files of an MLflow run."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline.records import Record
from reprlab.files import read_json, write_json, write_text
from stages.planning.records import Topic
from stages.workspace import HERE


def write(record: Record, history: list[dict[str, Any]], folder: Path) -> None:
    """Write a record's lineage, scores, topics, samples and charts into `folder`."""
    from pipeline.tracking import charts

    protocol = read_json(HERE.plan("evaluate"))["protocol"]
    write_json(folder / "lineage.json", {**record.lineage, "corpus": record.recipe, "evaluation": protocol})
    shutil.copyfile(record.job.results / "metrics.json", folder / "metrics.json")
    for scores in record.job.results.glob("details/*.parquet"):
        shutil.copyfile(scores, folder / scores.name)
    shutil.copyfile(record.job.results / "details/summary.json", folder / "summary.json")
    if topics := record.summary.get("topics"):
        write_text(folder / "top_words.txt", "".join(_topic_lines(topics)))
    if record.summary["retrieval_curve"]:
        charts.draw_retrieval(record.summary["retrieval_curve"], folder / "retrieval.png")
    if history:
        charts.draw_learning(history, folder / "learning.png")
    if samples := record.summary.get("samples"):
        write_text(folder / "samples.txt", "".join(f"{text}\n" for text in samples))
    if pairs := record.summary.get("reconstructions"):
        write_text(folder / "reconstructions.txt", "".join(f"{id_}: {words}\n" for id_, words in pairs))
    pictures = record.pictures()
    if "map" in pictures:
        labels = record.examples(record.summary["pictured_split"]).get("labels")
        shown = [((labels and labels[row]) or [""])[0] for row in pictures.pop("map_rows")]
        charts.draw_map(pictures.pop("map"), shown, folder / "map.png")
    if "trends" in pictures:
        names = [" ".join(topic["words"][:4]) for topic in record.summary.get("topics", [])]
        charts.draw_trends(pictures.pop("trend_times"), pictures.pop("trends"), names, folder / "trends.png")
    for name in {"filters", "samples", "reconstructions"} & set(pictures):
        examples = pictures[name]
        # Originals go in one row, above their reconstructions.
        columns = len(examples) // 2 if name == "reconstructions" else None
        charts.draw_tiles(examples, folder / f"{name}.png", columns)


def _topic_lines(topics: list[Topic]) -> Iterator[str]:
    """Yield a table of `topics`, with the numbers, the order and the words that `reprlab topics` shows."""
    yield "topic\tname\tsize\tNPMI\twords\n"
    for number, topic in sorted(enumerate(topics), key=lambda pair: -pair[1].get("size", 0)):
        words = ", ".join(topic.get("phrases", topic["words"]))
        yield f"{number}\t{topic.get('name', '')}\t{topic.get('size', '')}\t{topic['npmi']:.3f}\t{words}\n"
