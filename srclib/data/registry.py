"""Finding, downloading and checking the studies' files."""

import os
from pathlib import Path

import pooch
import yaml

from srclib.errors import InputError
from srclib.layout import ROOT

HOST = "https://raw.githubusercontent.com"
SOURCES = yaml.safe_load((ROOT / "data" / "sources.yml").read_text(encoding="utf-8"))
FILES = dict(zip(("kenya", "hvtn505", "vast", "mal071"), SOURCES, strict=True))


def address(name: str) -> str:
    return "{host}/{repository}/{commit}/{path}".format(host=HOST, **SOURCES[name])


def fetch(name: str) -> Path | None:
    """The checked file, from SEROBOOK_DATA, the cache or the network; None if it cannot be had."""
    expected = SOURCES[name]["sha256"]
    cache = Path(os.environ.get("SEROBOOK_CACHE") or pooch.os_cache("serobook"))
    for folder in filter(None, (os.environ.get("SEROBOOK_DATA"), cache)):
        if (path := Path(str(folder), name)).is_file():
            if (found := pooch.file_hash(str(path))) != expected:
                raise InputError(
                    f"{path} has the wrong checksum: {found}, not {expected}. Replace it from "
                    f"{address(name)}, or pass it as the parameter data_file if you changed it on purpose."
                )
            return path
    if os.environ.get("SEROBOOK_OFFLINE"):
        return None
    try:
        return Path(pooch.retrieve(address(name), expected, name, cache))
    except OSError:
        return None
    except ValueError:
        raise InputError(f"The download of {name} from {address(name)} has the wrong checksum.") from None


def how_to_get(study: str) -> str:
    if study == "chmi":
        return "Download the table from https://zenodo.org/records/10144807 and give it as data_file."
    return f"Save {address(FILES[study])} in a folder, and name that folder in SEROBOOK_DATA."
