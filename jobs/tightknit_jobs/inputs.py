"""Tell whether a job's inputs have changed: at a glance, or by their content."""

import time

from tightknit.errors import Absent
from tightknit.readers.inputs import input_files
from tightknit.storage.fingerprint import fingerprint
from tightknit.storage.folder import find_folder
from tightknit.storage.places import file_digest
from tightknit_jobs.plan import Plan

# What the file systems call a file's version. On disk, "created" is the inode's time, which no tool can set.
_VERSION_MARKS = ("mtime", "created", "ino", "ETag", "etag", "LastModified", "generation")


def check_present(addresses: list[str]) -> None:
    for address in addresses:
        if find_folder(address) is None:
            input_files([address])


def stamp(plan: Plan) -> str | None:
    """A digest of the options and of what the file system says of the inputs, none of which is read.

    None where some input has no mark of its version.
    """
    marks: list[object] = [
        [step.verb, step.options, step.inputs, step.uses, step.outputs] for step in plan.steps
    ]
    marks += [plan.sources, plan.reading.options, plan.reading.inputs]
    for address in plan.addresses:
        if folder := find_folder(address):
            marks.append(folder.fingerprint)
            continue
        for file in input_files([address]):
            file.fs.invalidate_cache()
            about = file.fs.info(file.path)
            version = [str(about[mark]) for mark in _VERSION_MARKS if mark in about]
            if not version:
                return None
            marks.append([str(file), about["size"], version])
    return fingerprint(marks)


def check_at_rest(plan: Plan, seconds: float) -> None:
    """A late input is found as soon as its first part is there, and the others may still be on their way."""
    before = stamp(plan)
    time.sleep(seconds)
    if stamp(plan) != before:
        raise Absent("The input is still being written.")


def content(address: str) -> str:
    """A digest of what an input holds."""
    folder = find_folder(address)
    return folder.fingerprint if folder else fingerprint(list(map(file_digest, input_files([address]))))
