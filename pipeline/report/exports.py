"""The standings as files: CSV, Markdown, and a LaTeX table that is fit for a paper."""

import re

from pipeline.report import tables
from pipeline.report.entries import Entry, by_leaderboard, headline_metrics
from reprlab.evaluation.catalogue import find_metric, written

_SPELLED = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
_MARKS = {"tied": r"$^\dagger$", "ahead": r"$^\ddagger$"}
_CAPTION = (
    r"Test scores on {}, with 95\% intervals. Bold marks the best on validation, "
    r"$\dagger$ a run that test cannot "
    r"tell from it, and $\ddagger$ one that test puts ahead of it (Holm-corrected)."
)


def exports(entries: list[Entry]) -> dict[str, str]:
    """Return each file's text, by its name."""
    return {
        "summary.csv": tables.summary_csv(entries),
        "summary.md": tables.markdown(entries),
        "summary.tex": latex(entries),
    }


def latex(entries: list[Entry]) -> str:
    """Return a LaTeX table of each leaderboard."""
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."]
    for corpus, members in by_leaderboard(entries).items():
        metrics = headline_metrics(members)
        titles = (
            _escaped(metric.title) + (r" $\uparrow$" if metric.sign > 0 else r" $\downarrow$")
            for metric in map(find_metric, metrics)
        )
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_caption(corpus, members)}}}",
            rf"\label{{tab:{corpus}}}",
        ]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [
            rf"\begin{{tabular}}{{l{'l' * len(metrics)}}}",
            r"\toprule",
            " & ".join(["Run", *titles]) + r" \\",
        ]
        for saw_labels in (False, True):
            group = [entry for entry in members if entry["uses_labels"] == saw_labels]
            heading = (
                rf"\multicolumn{{{len(metrics) + 1}}}{{l}}{{\emph{{Trained on labels, and ranked apart}}}} \\"
            )
            if group:
                lines += [r"\midrule", heading] if saw_labels else [r"\midrule"]
            lines += [
                " & ".join([_escaped(e["run"]), *(_cell(e, m) for m in metrics)]) + r" \\" for e in group
            ]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table*}"]
    return "\n".join(lines) + "\n"


def _caption(corpus: str, entries: list[Entry]) -> str:
    seeds = max(len(entry["seeds"]) for entry in entries)
    kinds = {entry["likelihood_kind"] for entry in entries} - {""}
    return (
        _CAPTION.format(_escaped(corpus))
        + (f" Scores are means over up to {seeds} seeds." if seeds > 1 else " Each run has one seed.")
        + " Likelihoods of different kinds are ranked apart." * (len(kinds) > 1)
    )


def _cell(entry: Entry, metric: str) -> str:
    if "test" not in (standing := entry["figures"].get(metric, {})):
        return "--"
    value, span = written(metric, standing["test"]), ""
    if "low" in standing:
        below, above = (
            written(metric, abs(end - standing["test"])) for end in (standing["low"], standing["high"])
        )
        span = rf"{{\scriptstyle\,\pm{below}}}" if below == above else f"_{{-{below}}}^{{+{above}}}"
    outcome = standing.get("standing", "")
    return (
        "$" + (rf"\mathbf{{{value}}}" if outcome == "best" else value) + f"{span}${_MARKS.get(outcome, '')}"
    )


def _escaped(text: str) -> str:
    return re.sub(
        r"[\\~^<>|&%$#_{}]",
        lambda match: f"\\{_SPELLED[match[0]]}{{}}" if match[0] in _SPELLED else f"\\{match[0]}",
        text,
    )
