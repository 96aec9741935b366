"""Bad settings are refused, with their key, before any file is read."""

import pytest

import reprlab
from reprlab import InputError


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"min_cuont": 2}, "^min_cuont: unknown key. Did you mean 'min_count'"),
        ({"min_count": 0}, "^min_count: .*not 0"),
        ({"min_count": True}, "^min_count: cannot be true"),
        ({"test_size": 1.5}, "^test_size: "),
        ({"test_size": float("nan")}, "^test_size: "),
        ({"counts": "binary"}, "^counts: .*'sets'"),
        ({"tokenizer": "whitspace"}, "^tokenizer: .*Did you mean 'whitespace'"),
        ({"encoding": "utf-9"}, "^encoding: no encoding"),
        ({"encoding": "base64"}, "^encoding: no encoding"),
        ({"label_file": {"train": "b.txt"}}, "^label_file needs one file for each"),
        ({"source": ""}, "^source: "),
        ({"source": "http://"}, "^source: .*names no host"),
        ({"source": "http://["}, "^source: "),
        ({"source": {"test": "a.csv"}}, "^source needs a train file"),
        ({"source": {"train": "a.csv", "tset": "b.csv"}}, "^source: .*Did you mean 'test'"),
        ({"source": {"train": "a.csv", "training": "b.csv"}}, "^source: .*the same split"),
        ({"source": {"path": "a.csv", "sha256": "abc"}}, "^source.sha256: "),
        ({"source": {"wheel": "a==1"}}, "^source: a wheel needs a member and a sha256"),
        ({"source": {"wheel": "--pre"}}, "^source.wheel: "),
    ],
)
def test_a_bad_setting_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        reprlab.read_corpus(**{"source": "absent.csv", **keys})
