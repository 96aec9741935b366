"""Files as people keep them: banking77 under a footer and in HTML, and `predict` on a large workbook."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd

import reprlab
from benchmarks.corpora import labelled_rows
from pipeline.environment import tool
from reprlab.evaluation.catalogue import TASKS

FOOTER = (
    "This message and any files that come with it are private, and are meant only for the person named "
    "above. If it has reached you by mistake, please tell the sender at once and then delete it. We accept "
    "no liability for any harm that it may cause. Registered in England under the number 0123456. Please "
    "think of trees before you print."
)
FORMS = {
    "bare": "{}",
    "with a footer": "{}\n\n" + FOOTER,
    "in HTML": "<html><head><style>p {{margin: 0}}</style></head>"
    '<body><div class="x"><p>{}</p></div></body></html>',
}


def cleaning() -> None:
    skip = [name for name in TASKS if name not in ("classification", "topics")]
    for name, form in FORMS.items():
        train, test = (own.assign(text=own["text"].map(form.format)) for own in labelled_rows("banking77"))
        corpus = reprlab.read_corpus({"train": train, "test": test}, label="label")
        themes = reprlab.fit(
            "clustered_topics", corpus, init_from=reprlab.fit("sentence_encoder", corpus), count=77
        )
        found = reprlab.evaluate(themes, corpus, skip=skip, probe_strengths=[100], topic_count=77)["test"]
        print(f"{name}: accuracy {found['accuracy']:.3f}, topic NMI {found['topic_nmi']:.3f}", flush=True)


def workbook() -> None:
    train, _ = labelled_rows("banking77")
    corpus = reprlab.read_corpus(train[::10], label="label")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus)).save(folder / "model")
        for rows in (10_000, 100_000):
            table = pd.DataFrame(
                {"id": range(rows), "text": train["text"].sample(rows, replace=True, random_state=0).array}
            )
            table.to_excel(source := folder / f"{rows}.xlsx", index=False)
            command = tool(
                "pipeline.main", "predict", str(folder / "model"), str(source), "-o", f"{source}.out.xlsx"
            )
            _, code, used = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
            print(
                f"{rows:,} rows: exit {code},",
                f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1e6:.2f} GB",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cleaning", "workbook"])
    {"cleaning": cleaning, "workbook": workbook}[parser.parse_args().part]()
