"""The study of routing on real people's text: `reprlab init`, `repro` and `predict best` on each data set.

`train` makes the workspaces and reads no test file. To save time, it leaves out the runs that serve only
search and topics. `score` routes each test file.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from sklearn.metrics import f1_score, matthews_corrcoef
from sklearn.preprocessing import MultiLabelBinarizer

from reprlab.data.corpus import NO_CLASS
from reprlab.data.sources import File
from reprlab.files import read_json

ROUTING_RUNS = ("ngrams", "sentence_encoder", "docnade", "rsm", "encoders", "ensemble", "tuned")
Tables = tuple[pd.DataFrame, pd.DataFrame]


def table(path: str) -> pd.DataFrame:
    return pd.read_csv(File(path=f"data/{path}").local_path(), dtype=str, keep_default_na=False)


def chatbot(name: str) -> Tables:
    train, test = (
        table(f"hint3/{name}_{part}.csv").rename(columns={"sentence": "text"}) for part in ("train", "test")
    )
    return train, test.replace({"label": {"NO_NODES_DETECTED": NO_CLASS}})


def issues(project: str) -> Tables:
    train, test = (
        (rows := table(f"github_issues/{part}.csv.gz"))[rows["repo"].str.endswith(project)]
        for part in ("train", "test")
    )
    return tuple(
        rows.assign(text=rows["body"].str[:3000])[["title", "text", "label"]] for rows in (train, test)
    )


def survey() -> Tables:
    rows = table("nhs/answers.csv").query("text != '' and themes != ''").sample(frac=1, random_state=0)
    rows = rows.rename(columns={"themes": "label"})[["text", "label"]]
    return rows[:4000], rows[4000:6000]


def requests() -> Tables:
    rows = table("nlupp/banking.csv").rename(columns={"intents": "label"}).sample(frac=1, random_state=0)
    rows = rows.replace({"label": {"": NO_CLASS}})[["text", "label"]]
    return rows[:1000], rows[1000:]


def bugs() -> Tables:
    rows = table("bugzilla/mozilla.csv").sort_values("created").rename(columns={"title": "text"})
    rows = rows.assign(label=rows["product"] + " > " + rows["component"])
    return rows[: len(rows) * 4 // 5][["text", "product", "component", "created"]], rows[
        len(rows) * 4 // 5 :
    ][["text", "label"]]


def intents(name: str) -> Tables:
    return pd.concat([table(f"intents/{name}/{part}.csv") for part in ("train", "valid")]), table(
        f"intents/{name}/test.csv"
    )


def correlation(gold: pd.Series, routed: pd.DataFrame) -> str:
    in_scope = gold != NO_CLASS
    return (
        f"MCC {matthews_corrcoef(gold, routed['label'].replace('', NO_CLASS)):.3f}, "
        f"accuracy in scope {(routed['guess'] == gold)[in_scope].mean():.3f}"
    )


def macro_f1(gold: pd.Series, routed: pd.DataFrame) -> str:
    classes = sorted(set(gold))
    return f"macro F1 {f1_score(gold, routed['guess'], labels=classes, average='macro'):.3f}"


def several_labels(gold: pd.Series, routed: pd.DataFrame) -> str:
    sets = [
        [list(filter(None, map(str.strip, cell.split("|")))) for cell in side]
        for side in (gold, routed["guess"])
    ]
    true, guessed = map(MultiLabelBinarizer().fit([*sets[0], *sets[1]]).transform, sets)
    micro, macro = (f1_score(true, guessed, average=kind) for kind in ("micro", "macro"))
    shares = [np.mean(side.sum(axis=1) > 1) for side in (guessed, true)]
    return (
        f"micro F1 {micro:.3f}, macro F1 {macro:.3f}, several labels {shares[0]:.0%} (people {shares[1]:.0%})"
    )


def safe_levels(gold: pd.Series, routed: pd.DataFrame) -> str:
    given = routed["label"][routed["label"] != ""]
    right = [f"{gold[row]} > ".startswith(f"{label} > ") for row, label in given.items()]
    in_full = given.str.contains(" > ").sum() / len(gold)
    return f"{len(given) / len(gold):.1%} labelled, {in_full:.1%} in full, precision {np.mean(right):.3f}"


def accuracy(gold: pd.Series, routed: pd.DataFrame) -> str:
    return f"accuracy {(routed['guess'] == gold).mean():.3f}"


@dataclass(frozen=True)
class Case:
    tables: Callable[[], Tables]
    score: Callable[[pd.Series, pd.DataFrame], str]
    init: tuple[str, ...] = ("--label", "label")
    predict: tuple[str, ...] = ()


SEVERAL = ("--label", "label", "--label-separator", "|")
CASES = {
    **{name: Case(partial(chatbot, name), correlation) for name in ("sofmattress", "powerplay11")},
    **{
        name: Case(partial(issues, name), macro_f1, ("--label", "label", "--title", "title"))
        for name in ("react", "tensorflow")
    },
    "nhs": Case(survey, several_labels, SEVERAL),
    "nlupp": Case(requests, several_labels, SEVERAL),
    "bugzilla": Case(
        bugs, safe_levels, ("--levels", "product,component", "--time", "created"), ("--precision", "0.85")
    ),
    **{name: Case(partial(intents, name), accuracy) for name in ("banking77", "clinc150")},
}


def reprlab(folder: Path, *arguments: str) -> None:
    subprocess.run(["reprlab", *arguments], cwd=folder, check=True)


def train(folder: Path, name: str) -> None:
    began, params = time.perf_counter(), folder / name / "params.yaml"
    if not params.exists():
        folder.mkdir(parents=True, exist_ok=True)
        CASES[name].tables()[0].to_csv(folder / f"{name}.csv", index=False)
        reprlab(folder, "init", name, "--corpus", f"{name}.csv", *CASES[name].init)
        values = (yaml := YAML()).load(params)
        for section in ("runs", "cooccurrence_runs", "derived_runs"):
            values[section] = {run: entry for run, entry in values[section].items() if run in ROUTING_RUNS}
        values["evaluation"] = {"skip": ["search", "few_labels", "clustering", "pictures", "likelihood"]}
        yaml.dump(values, params)
    reprlab(folder / name, "repro")
    print(f"{name} took {time.perf_counter() - began:.0f} s.", flush=True)


def score(folder: Path, name: str) -> None:
    case, workspace = CASES[name], folder / name
    test = case.tables()[1].reset_index(drop=True)
    test.drop(columns="label").to_csv(folder / f"{name}_new.csv", index_label="row")
    reprlab(workspace, "predict", "best", f"../{name}_new.csv", "-o", "routed.csv", *case.predict)
    routed = pd.read_csv(workspace / "routed.csv", dtype=str, keep_default_na=False)
    best = read_json(workspace / "reports/standings.json")["advised"][name]["routing"]
    print(f"| {name} | `{best}` | {case.score(test['label'], routed)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["train", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    for name in arguments.names:
        (train if arguments.step == "train" else score)(arguments.folder, name)


if __name__ == "__main__":
    main()
