"""Copies of the two tree studies in which any leak of the tree can be seen."""

import json
import re
import shutil

# Added to every threshold. The features are whole numbers, so no decision changes.
MARK = "0.4321"


def marked_copy(example, folder, changes=()):
    """The copy's study file, with each (old, new) of `changes` made in its text."""
    shutil.copytree(example, folder)
    for file in folder.glob("*.tree.json"):
        file.write_text(re.sub(r'("threshold": \d+)', rf"\1{MARK[1:]}", file.read_text()))
    study = folder / "study.yaml"
    for old, new in changes:
        assert old in study.read_text()
        study.write_text(study.read_text().replace(old, new))
    return study


def thresholds_in(*texts):
    """The whole part of each marked number. Six digits after the point would be a time."""
    return {int(number) for text in texts for number in re.findall(rf"(\d+)\{MARK[1:]}(?!\d)", text)}


def splits(node):
    return [] if "class" in node else [node, *splits(node["le"]), *splits(node["gt"])]


def tree_of(file):
    return json.loads(file.read_text())


def watch_requests(page):
    """The first folder of every address that the page asks for."""
    folders = set()
    page.on("request", lambda request: folders.add("/".join(request.url.split("/")[:4])))
    return folders
