"""Where an input file comes from: a local path, a URL, a wheel on the package index, or a public data set."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, model_validator

from reprlab.errors import InputError
from reprlab.files import hash_path
from reprlab.options import Options

DATA_FOLDER = Path("data")


class File(Options):
    """An input file, named by exactly one of `path`, `url`, `wheel` and `dataset`."""

    path: Annotated[str, Field(min_length=1)] | None = None
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    wheel: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*==[\w.!+]+$")] | None = None
    # A public data set that is downloaded and converted; `reprlab.data.datasets` lists them.
    dataset: str | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    # The one file to take, when the source is a zip, a tar, a wheel or a data set's folder.
    member: str | None = None
    # For a URL whose content changes: fetch it again whenever the pipeline is planned.
    refresh: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            text = os.fspath(value)
            return {"url" if text.startswith(("http://", "https://")) else "path": text}
        return value

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.url, self.wheel, self.dataset)) != 1:
            raise ValueError("give exactly one of path, url, wheel and dataset")
        if self.dataset and self.sha256:
            raise ValueError("a dataset has its own checksum")
        if self.url and not urlsplit(self.url).hostname:
            raise ValueError(f"{self.url!r} names no host")
        if self.wheel and not (self.member and self.sha256):
            raise ValueError("a wheel needs a member and a sha256")
        if self.refresh and (self.sha256 or not self.url):
            raise ValueError("refresh is for a url with no sha256")
        return self

    def __str__(self) -> str:
        return f"{self.origin}/{self.member}" if self.member else self.origin

    @property
    def origin(self) -> str:
        """Return the path, URL, wheel or data set that was given."""
        return self.path or self.url or self.wheel or self.dataset or ""

    @property
    def name(self) -> str:
        """Return the name of the file that is fetched, which for a wheel is a glob pattern."""
        if self.wheel:
            project, version = self.wheel.split("==")
            return f"{project.replace('-', '_').replace('.', '_')}-{version}-*.whl"
        if self.url:
            return PurePosixPath(unquote(urlsplit(self.url).path)).name or "download"
        return Path(self.origin).name

    def local_path(self) -> Path:
        """Return where a `path` source is on this machine. A mirror stands in for a missing `data/`."""
        assert self.path is not None
        path = Path(self.path).expanduser()
        places = [path, Path(os.environ.get("REPRLAB_WORKSPACE", ""), path)]
        if mirror() and path.is_relative_to(DATA_FOLDER):
            places.append(Path(mirror(), path.relative_to(DATA_FOLDER)))
        for place in places:
            if place.exists():
                return place
        raise InputError(f"{self.path} does not exist (looked for {path.absolute()}).")


def hash_local(path: str) -> str:
    """Return the SHA-256 of the local file or folder that `path` names."""
    return hash_path(File(path=path).local_path())


def mirror() -> str:
    """Return the folder that REPRLAB_MIRROR names, or ""."""
    return os.environ.get("REPRLAB_MIRROR", "")
