"""Compressed files, archives, and the limits on what is read."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import tarfile
import zipfile

import pytest

from reprlab import InputError
from reprlab.data import tokenizers
from reprlab.data.readers import archives
from reprlab.data.readers.streams import Input
from tests.data.tables import EXPECTED, FORMATS, put, read, rows_of, tree, write_table

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(path, "w:gz") as archive:
            for name, content in members.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return path


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("suffix", [*COMPRESSORS, "zip", "tgz"])
def test_a_packed_table_equals_the_plain_one(tmp_path, kind, suffix):
    content, path = write_table(tmp_path / f"a.{kind}").read_bytes(), tmp_path / f"a.{kind}.{suffix}"
    if suffix in COMPRESSORS:
        put(path, COMPRESSORS[suffix](content))
    else:
        pack(path, {f"./set/a.{kind}": content, "set/README": b"about", "__MACOSX/._a": b"\0"})
    assert rows_of(read(path, label="label").train) == EXPECTED


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_packed_class_folders_equal_the_plain_ones(tmp_path, kind):
    folder = tree(tmp_path / "set", {"train/x/1": "apple", "train/y/2": "zebra", "test/y/3": "otter"})
    corpus = read(shutil.make_archive(tmp_path / "a", kind, tmp_path, "set"))
    assert rows_of(corpus.train) == rows_of(read(folder).train)
    assert rows_of(corpus.test) == [("y/3", "otter", ["y"])]


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_one_member_can_be_named(tmp_path, name):
    path = str(pack(tmp_path / name, {"set/a.txt": b"apple", "set/other.txt": b"pear"}))
    assert read({"path": path, "member": "set/other.txt"}).train.texts == ["pear"]
    with pytest.raises(InputError, match=r"Did you mean 'set/other.txt'"):
        read({"path": path, "member": "other.txt"})


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
@pytest.mark.parametrize("member", ["../x", "a/../../x", "..\\x", "{}/x", "C:x"])
def test_a_member_outside_is_refused_before_anything_is_written(tmp_path, name, member):
    path = pack(tmp_path / name, {"good.txt": b"apple", member.format(tmp_path): b"pear"})
    with pytest.raises(InputError, match="points outside the archive"):
        archives.unpacked(Input(path, name), tmp_path)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_a_link_is_refused(tmp_path):
    link = tarfile.TarInfo("a.txt")
    link.type, link.linkname = tarfile.SYMTYPE, str(put(tmp_path / "other.txt", "apple"))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match="is a link"):
        read(tmp_path / "a.tar")


@pytest.mark.parametrize("suffix", [*COMPRESSORS, "zip", "tgz"])
def test_cut_files_and_great_expansion_are_refused(tmp_path, monkeypatch, suffix):
    path, content = tmp_path / f"a.txt.{suffix}", b"a\n" * 500_000
    put(path, COMPRESSORS[suffix](content)) if suffix in COMPRESSORS else pack(path, {"a.txt": content})
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(put(tmp_path / f"cut.txt.{suffix}", path.read_bytes()[:30]))
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(InputError, match="expands past the limit"):
        read(path)


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
def test_tables_that_compress_themselves_have_the_same_limit(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(archives, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="expands past the limit"):
        read(write_table(tmp_path / f"a.{kind}"))


@pytest.mark.parametrize("members", [["a", "b", "c"], ["d/" * 40 + "a"]])
def test_too_many_or_too_deep_members_are_refused(tmp_path, monkeypatch, members):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    with pytest.raises(InputError, match="past the limit of 2 members, 32 folders deep"):
        read(pack(tmp_path / "a.zip", dict.fromkeys(members, b"apple")))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.txt", "x/1.txt"])
def test_a_huge_document_is_refused(tmp_path, name):
    text = "a" * (tokenizers.MAX_DOCUMENT_CHARACTERS + 1)
    forms = {
        "a.csv": f"id,text\n1,{text}",
        "a.tsv": f"id\ttext\n1\t{text}",
        "a.jsonl": json.dumps({"text": text}),
    }
    put(tmp_path / name, forms.get(name, text))
    with pytest.raises(InputError, match=rf"{name[-5:]}.*over the limit of 10,000,000 characters"):
        read(tmp_path, format="folders" if "/" in name else None)


def test_a_document_past_the_csv_modules_own_limit_is_read(tmp_path):
    corpus = read(write_table(tmp_path / "a.csv", [("a", "apple " * 40_000, "x")]))
    assert corpus.train.documents.lengths.tolist() == [40_000]
