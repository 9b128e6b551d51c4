"""The example studies that ship with the platform, a folder each."""

import shutil
from pathlib import Path

from studyplatform.errors import InputError

# A wheel holds them inside the package; a checkout has them beside it.
_PACKAGED = Path(__file__).parent / "examples"
FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent / "fixtures"


def examples() -> dict[str, Path]:
    """The folder of each, the starter first."""
    folders = sorted((file.parent for file in FOLDER.glob("*/study.yaml")), key=lambda f: (f.name != "starter", f.name))
    return {folder.name: folder for folder in folders}


def copy_example(name: str, target: Path) -> Path:
    source = examples()[name]
    for file in source.rglob("*"):
        if file.is_file() and (existing := target / file.relative_to(source)).exists():
            raise InputError(f"{existing} exists already; choose another folder")
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return target / "study.yaml"
