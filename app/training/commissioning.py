"""Has a teacher write example requests for the tools that have none."""

import json
import logging
from pathlib import Path

from ..calling.runtime import Runtime, Settings
from ..calling.searching import search_all
from ..errors import InputError
from ..retrieval.generative import fingerprint
from ..storage.files import to_json
from ..teaching.teacher import Teacher, draft_requests
from .examples import Example, Material

# In the trained folder, so that nothing is asked for twice. A line holds a definition's fingerprint and its requests.
DRAFTS = ".drafts.jsonl"
_EACH = 8
# A request that untrained search does not place so near to its tool is probably about something else.
_FOUND_WITHIN = 20
log = logging.getLogger("gramcall")


def commission(teacher: Teacher, material: Material, folder: Path) -> list[Example]:
    wanting, path = material.without_requests(), folder / DRAFTS
    written = _read(path)
    missing = [function for function in wanting if fingerprint(function) not in written]
    with path.open("a", encoding="utf-8") as file:
        for done, (function, requests) in enumerate(draft_requests(teacher, missing, _EACH), 1):
            if requests:
                written[fingerprint(function)] = requests
                print("\n" + to_json([fingerprint(function), requests]), file=file, flush=True)
            if done % 100 == 0 or done == len(missing):
                log.info("The teacher has written for %d of %d tools", done, len(missing))
    drafts = [Example(text, (f.name,)) for f in wanting for text in written.get(fingerprint(f), ())]
    if wanting and not drafts:
        raise InputError(f"{teacher.url}: drafted no usable request")
    found = search_all(Runtime(Settings()), material.catalog, [draft.prompt for draft in drafts], _FOUND_WITHIN)
    return [draft for draft, names in zip(drafts, found, strict=True) if draft.tools[0] in names]


def _read(path: Path) -> dict[str, list[str]]:
    written = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            key, requests = json.loads(line)
        except ValueError:  # blank, or cut short when a run was stopped
            continue
        written[key] = requests
    return written
