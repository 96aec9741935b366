"""What a run shows while it goes on: a line for each stage in a log, and a progress bar in a terminal."""

import sys
import threading

from tqdm import tqdm


class Log:
    """Shows each stage that runs, and all that it prints."""

    def expect(self, stages: int) -> None:
        """Note how many `stages` there are to check."""

    def start(self, stage: str) -> None:
        """Show that a `stage` has started to run."""
        self.tell(f"Running stage '{stage}'")

    def end(self, stage: str, printed: str) -> None:
        """Note that a `stage` is up to date or has failed, and show what it `printed`."""
        if printed:
            self.tell(printed)

    def tell(self, text: str) -> None:
        """Show `text` to the user."""
        print(f"{text}\n", end="", flush=True)  # in one piece, since threads share the stream

    def close(self) -> None:
        """Take down the display. A log has nothing to take down."""
        pass


class Bar(Log):
    """Shows the stages that are under way in one line, and of their output only warnings and the results."""

    def __init__(self) -> None:
        layout = "{n}/{total} stages |{bar:20}| {elapsed} {desc}"
        self.bar = tqdm(
            total=1, bar_format=layout, leave=False, dynamic_ncols=True, file=sys.stdout, miniters=0
        )
        self.running: dict[str, None] = {}
        self.closed = threading.Event()
        threading.Thread(target=self._tick, daemon=True).start()

    def _tick(self) -> None:
        while not self.closed.wait(0.5):
            self.bar.set_description_str(", ".join(list(self.running)))

    def expect(self, stages: int) -> None:
        self.bar.total = self.bar.n + stages

    def start(self, stage: str) -> None:
        self.running[stage] = None

    def end(self, stage: str, printed: str) -> None:
        self.running.pop(stage, None)
        self.bar.update()
        kind, _, name = stage.partition("@")
        is_ours = kind.startswith(("plan", "download", "tokenize", "cooccur", "train", "topics", "evaluate"))
        lines = [f"{name or kind}: {line}" for line in printed.splitlines() if line.startswith("Warning")]
        super().end(stage, "\n".join(lines) if is_ours else printed)

    def tell(self, text: str) -> None:
        self.bar.write(text, file=sys.stdout)

    def close(self) -> None:
        self.closed.set()
        self.bar.close()
