"""The stages of dvc.yaml, with DVC's bookkeeping for each. This is the only use of DVC's internal interface.

DVC's own `repro` checks a stage, runs its command and records its outputs, one stage at a time. Here those
steps are apart, so that the scheduler can run many commands between them.
"""

import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from reprlab.errors import InputError
from stages.workspace import HERE

LOCK_FILE, RW_LOCK_FILE = Path("dvc.lock"), Path(".dvc/tmp/rwlock")


@dataclass(frozen=True)
class Stage:
    """One stage of the pipeline: its commands, and the stages that it waits for."""

    name: str
    # The names of the stages whose outputs it reads.
    upstream: tuple[str, ...]
    # Its shell commands, and the folder that they run in.
    commands: tuple[list[str], ...]
    folder: Path
    # Whether the first advice waits for it, so that other stages should yield the processor.
    is_urgent: bool = False
    # False for a stage that only our scheduler knows.
    is_dvc_stage: bool = True

    @property
    def work(self) -> tuple[str, str]:
        """Its kind and its job or corpus, such as `train` and `docnade`. A user's own stage has neither."""
        command = re.search(r"\bstage (\w+) ?(\S*)$", " ".join(self.commands[-1]) if self.commands else "")
        return (command[1], command[2]) if command else ("", "")


class Graph:
    """The workspace's graph, for use in a `with` block. Its methods may be called from any thread."""

    def __init__(self) -> None:
        from dvc.exceptions import DvcException

        _quieten_dvc()
        self._exits, self._thread_lock, self._recorded = ExitStack(), threading.Lock(), list[Any]()
        self._pushed: set[str] = set()
        self._lock_error: OSError | None = None
        for attempts_left in (2, 1, 0):
            try:
                self._open()
                return
            except DvcException as error:
                if not (attempts_left and _set_torn_file_aside(str(error))):
                    raise InputError(f"DVC cannot use this workspace: {error}") from None

    def _open(self) -> None:
        from dvc.repo import Repo
        from dvc.repo.reproduce import get_active_graph, plan_repro
        from dvc.rwlock import rwlock
        from dvc.stage.run import _enforce_cmd_list, _make_cmd, get_executable

        self._repo = repo = self._exits.enter_context(Repo(_wait_for_lock=True))
        graph = get_active_graph(repo.index.graph)
        steps = plan_repro(graph, [node for node in graph if node.relpath == HERE.graph.name])
        self._nodes = {node.addressing: node for node in steps}
        # Upstream first.
        self.stages = {
            name: Stage(
                name,
                tuple(before.addressing for before in graph.successors(node)),
                tuple(_make_cmd(get_executable(), line) for line in _enforce_cmd_list(node.cmd))
                if node.cmd
                else (),
                Path(node.wdir),
            )
            for name, node in self._nodes.items()
        }
        # As under `dvc repro`, another DVC command cannot touch these outputs meanwhile.
        outputs = [out.fs_path for node in steps for out in node.outs]
        self._exits.enter_context(rwlock(repo.tmp_dir, repo.fs, " ".join(sys.argv), [], outputs, False))

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            self.write_lock_file()

    def ancestors(self, name: str) -> list[str]:
        """Return every stage that the stage `name` builds on, upstream first."""
        wanted = set(self.stages[name].upstream)
        for stage in reversed(self.stages.values()):
            wanted.update(stage.upstream if stage.name in wanted else ())
        return [other for other in self.stages if other in wanted]

    def must_run(self, name: str, *, pull: bool = False) -> bool:
        """Return whether a stage's command has to run, because it has changed and DVC's cache lacks it.

        If so, its old outputs are gone. With `pull`, the remote's cache counts too.
        """
        from dvc.stage.cache import RunCacheNotFoundError

        node = self._nodes[name]
        with self._locked():
            if not node.changed():
                return False
            if node.frozen or not node.cmd:  # data that DVC only checks or fetches
                node.run()
                self._recorded.append(node)
                return False
            node.remove_outs()
            try:
                if pull:
                    self._repo.stage_cache.pull(None)
                self._repo.stage_cache.restore(node, pull=pull)
            except RunCacheNotFoundError:
                return True
        self.record(name)
        return False

    def record(self, name: str) -> None:
        """Put a stage's outputs into DVC's cache."""
        node = self._nodes[name]
        with self._locked():
            node.save(run_cache=all(out.use_cache or out.is_metric or out.is_plot for out in node.outs))
            node.commit()
            self._recorded.append(node)

    def write_lock_file(self) -> str:
        """Write the recorded stages to dvc.lock, and return its text.

        That is slow, so it is not done after each stage. After a crash, DVC restores them from its cache.
        """
        with self._locked():
            ours = [node for node in self._recorded if node.cmd and node.relpath == HERE.graph.name]
            for node in set(self._recorded) - set(ours):
                node.dump(update_pipeline=False)
            if ours:
                ours[0].dvcfile.dump_stages(ours, update_pipeline=False)
            self._recorded.clear()
            return LOCK_FILE.read_text(encoding="utf-8") if LOCK_FILE.exists() else ""

    @property
    def has_remote(self) -> bool:
        """Whether the workspace has a default DVC remote."""
        return bool(self._repo.config["core"].get("remote"))

    def push(self, names: list[str]) -> None:
        """Send these stages' outputs to the default remote, unless that has been done."""
        self.write_lock_file()
        with self._thread_lock:
            if fresh := [name for name in names if name not in self._pushed]:
                self._repo.push(fresh)
                self._pushed.update(fresh)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the threads' lock and DVC's, and raise DVC's errors as InputError."""
        from dvc.exceptions import DvcException

        try:
            with self._thread_lock, ExitStack() as held:
                # On a full disk DVC takes its lock and then fails, and would wait for itself ever after.
                if self._lock_error:
                    raise self._lock_error
                try:
                    held.enter_context(self._repo.lock)
                except OSError as error:
                    self._lock_error = error
                    raise
                yield
        except DvcException as error:
            raise InputError(f"DVC: {error}") from None


def _quieten_dvc() -> None:
    logging.getLogger("dvc").setLevel(logging.ERROR)
    # In a terminal, its progress bars show unless these two are set above that.
    for name in ("dvc.progress", "dvc_data.callbacks"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


@contextmanager
def unused_in_cache(is_worth_keeping: Callable[[str], bool] = bool) -> Iterator[list[Path] | None]:
    """Yield the files in DVC's cache that neither the workspace nor any commit or experiment names.

    A commit or experiment keeps a file only if its path `is_worth_keeping`. DVC stays locked meanwhile. The
    result is None for a cache elsewhere, which other projects may share.
    """
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    _quieten_dvc()
    try:
        with Repo(_wait_for_lock=True) as repo, repo.lock:
            if not Path(repo.cache.local.path).resolve().is_relative_to(Path(".dvc").resolve()):
                yield None
                return
            has_commits = not repo.config["core"].get("no_scm") and not repo.scm.no_commits
            revisions = dict.fromkeys(
                ("all_branches", "all_tags", "all_commits", "all_experiments"), has_commits
            )
            used = {file.value for file in chain(*repo.used_objs(force=True).values())}
            earlier = chain(*repo.used_objs(force=True, **revisions).values())
            used |= {file.value for file in earlier if is_worth_keeping(file.obj_name or "?")}
            store = repo.cache.local
            yield [Path(store.oid_to_path(name)) for name in store.all() if name not in used]
    except DvcException as error:
        raise InputError(f"DVC: {error}") from None


def _set_torn_file_aside(complaint: str) -> bool:
    """Move away the file that DVC's `complaint` names, and return whether there was one.

    DVC rewrites two of its files in place, so a crash can leave half of one. Its cache rebuilds them.
    """
    for path in (LOCK_FILE, RW_LOCK_FILE):
        if path.name in complaint.lower() and "git-ignored" not in complaint and path.exists():
            path.replace(HERE.state(f"{path.name}.damaged"))
            print(f"{path} was damaged, and is being rebuilt. The old one is in .reprlab/.", flush=True)
            return True
    return False
