"""Unpacking a zip file, or a Teachable Machine project, into a scratch folder and nowhere else."""

from __future__ import annotations

import logging
import lzma
import re
import shutil
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

from showtell.core.errors import InputError
from showtell.core.job import Job
from showtell.datasets.label_files import in_units, trimmed
from showtell.datasets.photos import Albums
from showtell.sources.files import is_picture_name

log = logging.getLogger(__name__)

MOST_UNPACKED_BYTES = 8_000_000_000
MOST_ENTRIES = 200_000

_SAMPLE = re.compile(r"(?P<name>.+)-!-(?P<number>[0-9]{1,9})(?P<suffix>\.[A-Za-z]{3,4})", re.S)
_NOTHING = re.compile(r"background|nothing|none|empty|blank|no[ _-]?object", re.I)
"""A classifier needs a class for an empty picture. Learned as an object, it would be a lamp."""

# What zipfile and its decoders raise on a damaged, encrypted or oddly packed archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


def unpack(archive: Path, folder: Path, job: Job) -> Albums | None:
    """Fill the folder. Returns the classes if it was a Teachable Machine project."""
    try:
        # macOS writes names in UTF-8 without saying so.
        with zipfile.ZipFile(archive, metadata_encoding="utf-8") as packed:
            entries = [entry for entry in packed.infolist() if not entry.is_dir()]
            _check_limits(entries)
            if "manifest.json" in packed.namelist() and any(map(_sample, entries)):
                return _unpack_project(packed, entries, folder, job)
            for entry in job.steps("Unpacking", entries):
                # Some Windows tools write their own separator, against the format's rules.
                entry.filename = entry.filename.replace("\\", "/")
                # It drops drives and "..", and writes a link as an ordinary file.
                packed.extract(entry, folder)
    except UnicodeDecodeError:
        raise InputError("its file names are not UTF-8. Unpack it, and give the folder.") from None
    except (*_DAMAGE, OSError, IndexError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"it cannot be unpacked ({cause}). Unpack it, and give the folder."
        ) from None
    return None


def _check_limits(entries: list[zipfile.ZipInfo]) -> None:
    """The stated sizes can be trusted: zipfile reads no further than they say."""
    if len(entries) > MOST_ENTRIES:
        excess = f"it holds {len(entries):,} files, and the limit is {MOST_ENTRIES:,}"
    elif (size := sum(entry.file_size for entry in entries)) > MOST_UNPACKED_BYTES:
        excess = f"it unpacks to {in_units(size)}, and the limit is {in_units(MOST_UNPACKED_BYTES)}"
    else:
        return
    raise InputError(f"{excess}. Unpack it, and give the folder.")


def _sample(entry: zipfile.ZipInfo) -> re.Match[str] | None:
    match = _SAMPLE.fullmatch(entry.filename)
    return match if match and is_picture_name(f"a{match['suffix']}") else None


def _unpack_project(
    packed: zipfile.ZipFile, entries: list[zipfile.ZipInfo], folder: Path, job: Job
) -> Albums:
    """A class may be called anything, "../x" too, so its name is never part of a path."""
    samples: dict[str, dict[int, Path]] = defaultdict(dict)
    places: dict[str, int] = {}
    names = trimmed(sample["name"] for sample in map(_sample, entries) if sample)
    for entry in job.steps("Unpacking", entries):
        if match := _sample(entry):
            name, number = names[match["name"]], int(match["number"])
            place = places.setdefault(name, len(places) + 1)
            file = samples[name][number] = folder / f"class-{place}-{number}{match['suffix']}"
            with packed.open(entry) as content, file.open("wb") as copy:
                shutil.copyfileobj(content, copy)
    for name in list(filter(_NOTHING.fullmatch, samples)):
        log.info('The class "%s" is left out: showtell needs none for an empty picture.', name)
        del samples[name]
    return {name: [files[n] for n in sorted(files)] for name, files in samples.items()}
