"""List the studies whose code or settings have changed since their results, or run some again."""

import argparse
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.studies.results import STUDIES, Recording, fingerprint, recorded_fingerprint
from benchmarks.studies.tables import TABLES


def stale() -> list[str]:
    """Return the studies whose results are not those of today's code and settings."""
    return [name for name in STUDIES if recorded_fingerprint(name) != fingerprint(name)]


def run(study: str, workspace: Path) -> None:
    """Run a `study` as a user would, and keep every figure that its tables show."""
    if not workspace.exists():
        subprocess.run(["reprlab", "init", workspace, *["--study", study] * (study != "r8")], check=True)
    shutil.copyfile(STUDIES[study], workspace / "params.yaml")
    subprocess.run(["reprlab", "repro"], cwd=workspace, check=True)
    with chdir(workspace):
        recording = Recording(study)
        for table in TABLES[study].values():
            list(table(recording))
        recording.save()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.studies", description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"To run, of: {', '.join(STUDIES)}.")
    parser.add_argument("--folder", type=Path, help="Where to keep the workspaces, and to go on from.")
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"No study is called {min(unknown)}.")
    with tempfile.TemporaryDirectory() as scratch:
        for study in arguments.studies:
            run(study, (arguments.folder or Path(scratch)).absolute() / study)
    if arguments.studies:
        print("Now run `python -m docs.lists`, and check that each page's text still fits its tables.")
    else:
        names = stale()
        print(f"Changed since their results: {', '.join(names)}." if names else "Every study is up to date.")


if __name__ == "__main__":
    main()
