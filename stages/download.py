"""Copy a corpus's files into the workspace, where DVC versions them."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from reprlab.data.download import fetch
from reprlab.data.sources import File
from reprlab.files import read_json, replacing, visible_files
from reprlab.privacy import withheld_bits, withhold_below
from stages.planning.planned import check_unchanged, local_files
from stages.workspace import HERE, copies_in


def run(corpus: str) -> None:
    """Fetch the planned files of a `corpus` into artifacts/raw, without the rows that were forgotten."""
    files = read_json(HERE.plan("download", corpus))
    with replacing(HERE.raw / corpus) as folder, tempfile.TemporaryDirectory() as scratch:
        for key, planned in files.items():
            source = fetch(File(**planned["source"]), Path(scratch)).absolute()
            copy = folder / key / (source.name or "source")
            (copy if source.is_dir() else copy.parent).mkdir(parents=True)
            if source.is_dir() and not visible_files(source):  # DVC keeps no empty folder
                (copy / ".empty").touch()
            for file in visible_files(source) if source.is_dir() else [source]:
                target = copy / file.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
        check_unchanged(files)
        if "history" in files:
            _leave_out_forgotten(copies_in(folder, files), files["history"]["read_as"])
        withhold_below(withheld_bits(local_files(files), HERE.home / "artifacts"), folder)


def _leave_out_forgotten(copies: dict[str, Path], keys: dict[str, Any]) -> None:
    """Take the rows that the history has forgotten out of the `copies` of a corpus with these `keys`."""
    from reprlab.data.build import source_inputs
    from reprlab.data.corpus_options import CorpusOptions
    from reprlab.data.labels.history import History
    from reprlab.data.labels.scrubbing import scrub

    if forgotten := History.read(copies["history"]).forgotten:
        options = CorpusOptions.parse(keys, "")
        scrub(options, source_inputs(options, copies), forgotten)
