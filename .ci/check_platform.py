"""Stop with one sentence where reprlab cannot be installed. It runs first, under any Python 3."""

import platform
import sys

SYSTEMS = (("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64"))

if not (3, 11) <= sys.version_info[:2] <= (3, 13):
    sys.exit(
        "reprlab needs Python 3.11, 3.12 or 3.13 (gensim has no build for a later one), and this is "
        + platform.python_version()
        + ". Name another: make run PYTHON=python3.13"
    )
if (platform.system(), platform.machine()) not in SYSTEMS:
    sys.exit(
        "reprlab needs Linux (x86-64 or Arm) or macOS on Apple silicon. PyTorch has no build for Intel Macs, "
        "and the pipeline needs Unix process groups, so on Windows use WSL."
    )
if platform.system() == "Linux" and platform.libc_ver()[0] != "glibc":
    sys.exit("reprlab needs a Linux with glibc, because PyTorch has no build for musl (Alpine).")
