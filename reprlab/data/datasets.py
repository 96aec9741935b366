"""The public data sets that need converting: where their originals are, and what comes of them."""

import gzip
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from reprlab.data import conversions
from reprlab.data.sources import File
from reprlab.errors import InputError, suggest
from reprlab.files import hash_path

GITHUB = "https://raw.githubusercontent.com"
NLTK = f"{GITHUB}/nltk/nltk_data/gh-pages/packages/corpora"
CRANFIELD = f"{GITHUB}/oussbenk/cranfield-trec-dataset/1208e6edfb6cb2527b2c44398d3d8fefd3249144"
XQUAD = f"{GITHUB}/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285"
INTENTS = f"{GITHUB}/jianguoz/Few-Shot-Intent-Detection/e8b107dee13eb81ac1414ce83f0aa0fa87abce99/Datasets"
MNIST = "https://storage.googleapis.com/cvdf-datasets/mnist"


@dataclass(frozen=True)
class Dataset:
    """A file or folder that is made from `originals`."""

    # Where a converted copy may lie below data/ or the mirror. Its last part names the converted file.
    place: str
    originals: Mapping[str, File]
    convert: Callable[[conversions.Originals, Path], None]
    # The `content_hash` of the copy on which the studies were run.
    published: str


def content_hash(path: Path) -> str:
    """Return the SHA-256 of a file or folder. That of a .gz file does not depend on how it was packed."""
    if path.suffix != ".gz":
        return hash_path(path)
    with gzip.open(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def find(name: str) -> Dataset:
    """Return the data set `name`, or raise InputError."""
    if name not in DATASETS:
        raise InputError(f"no dataset is called {name!r}. {suggest(name, DATASETS)}")
    return DATASETS[name]


def _mnist(name: str, sha256: str, published: str) -> Dataset:
    original = File(url=f"{MNIST}/{name}-ubyte.gz", sha256=sha256)
    return Dataset(f"mnist/{original.name}", {"idx": original}, conversions.as_it_is, published)


def _xquad(language: str, sha256: str, published: str) -> Dataset:
    original = File(url=f"{XQUAD}/xquad.{language}.json", sha256=sha256)
    return Dataset(f"xquad/{language}", {"json": original}, conversions.squad, published)


def _intents(name: str, published: str, more: Mapping[str, str] = {}) -> Dataset:
    folders = {part: part for part in ("train", "train_5", "train_10", "valid", "test")} | dict(more)
    originals = {
        f"{part}/{file}": File(url=f"{INTENTS}/{name.upper()}/{folder}/{file}")
        for part, folder in folders.items()
        for file in ("seq.in", "label")
    }
    return Dataset(f"intents/{name}", originals, conversions.intents, published)


def _few_labels(name: str, published: str) -> Dataset:
    return Dataset(f"few_labels/{name}", {"intents": File(dataset=name)}, conversions.few_labels, published)


# An original without a checksum has a commit in its address.
DATASETS = {
    "cranfield": Dataset(
        "cranfield",
        {
            "documents": File(url=f"{CRANFIELD}/cran.all.1400.xml"),
            "queries": File(url=f"{CRANFIELD}/cran.qry.xml"),
            "judgements": File(url=f"{CRANFIELD}/cranqrel.trec.txt"),
        },
        conversions.cranfield,
        "79d024ccced623a9332f991303052b08fe0d34fd398339227df4864704effe2e",
    ),
    "xquad_en": _xquad(
        "en",
        "e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29",
        "d3a7c6f3dc8e619d81bf7f6d25a7db26f6a122bfd82c08e7885db47ee595b969",
    ),
    "xquad_de": _xquad(
        "de",
        "990b5d746746ed65ed4702ea5f35f99ffa4e2f1c390c07d003642acd937916f9",
        "0960a9140bba928f2dd23e82fbdeec74a0d77b511909150bad30fbcd1cc57edf",
    ),
    "xquad_zh": _xquad(
        "zh",
        "691d0b3359bc6b8faa8de931dfdfe21d50a65861ae348e32a0d1a0190b0c8835",
        "99ef138cf11c4de6714bad179d6c3b426c458a3d3dc9c6ea940fc9794291d487",
    ),
    "banking77": _intents("banking77", "1405d942d6cd80444e44ef944e915bc28d5a58caff2c9c3a582fc052a964e090"),
    "clinc150": _intents(
        "clinc150",
        "b925578b52e2ce5c8e25d41db6e4243936f7af7e8aa916fe27e23eacade888cb",
        {"out_of_scope_valid": "oos/valid", "out_of_scope_test": "oos/test"},
    ),
    "banking77_few_labels": _few_labels(
        "banking77",
        "30625a47367e88fdfda818ab9ab1bf38fc7b6721d1b611a97d256b65866f1ecd",
    ),
    "clinc150_few_labels": _few_labels(
        "clinc150",
        "58e034c16a5c3d25080d7f4d095eecbeb9c1023a4e84da130be11543d7472ab2",
    ),
    "reuters": Dataset(
        "reuters21578/reuters21578.jsonl.gz",
        {
            "zip": File(
                url=f"{NLTK}/reuters.zip",
                sha256="9a59a43823f02a6e2777075c989a3dc454e4b6f68e0332ee3c0e8264075b62f5",
            )
        },
        conversions.reuters,
        "df52eb1ed320e3925d1a0d0d2efa28b2d1dae9de529145bb561a02f5ef1d4538",
    ),
    "reuters_headlines": Dataset(
        "reuters21578/headlines.csv",
        {"reuters": File(dataset="reuters")},
        conversions.headlines,
        "83f894704996f89ad4cb338481eed182f6eb2ac05ff21d80cf4971c31b958020",
    ),
    "state_union": Dataset(
        "state_union/state_union.csv.gz",
        {
            "zip": File(
                url=f"{NLTK}/state_union.zip",
                sha256="366c1dc82b2abf896f42b2ec50ba802a0141a29f75d29ca48a7a243ce5bfbe8d",
            )
        },
        conversions.state_union,
        "833061d7e998a70fd6fa5a32e42d2b077740ea603e0d2bf0854539705dd452a4",
    ),
    # The studies ran on 39,259 of its words: the 30,000 commonest, and rarer ones that their corpora have.
    "glove": Dataset(
        "glove/glove.6B.50d.subset.txt.gz",
        {
            "vectors": File(
                url="https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip",
                sha256="617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
                member="glove.6B.50d.txt",
            )
        },
        conversions.gzipped,
        "5106a5c21d70698130730110a3341fc7e8ddc95cfc7a2165cd49a43ced9e6faa",
    ),
    "mnist_train_images": _mnist(
        "train-images-idx3",
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    ),
    "mnist_train_labels": _mnist(
        "train-labels-idx1",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    ),
    "mnist_test_images": _mnist(
        "t10k-images-idx3",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    ),
    "mnist_test_labels": _mnist(
        "t10k-labels-idx1",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ),
}
