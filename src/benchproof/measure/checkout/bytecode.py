"""Python's bytecode outlives a check, or each one would compile the project and its tests again."""

from contextlib import suppress
from pathlib import Path

from benchproof.measure.checkout.copies import remove
from benchproof.measure.checkout.git import Git

FOLDER = "__pycache__"
_MOST_FOLDERS = 2000


def sound_folders(root: Path) -> list[Path]:
    """Return the folders beside tracked sources, having removed what is older than its source.

    Python itself compares only the size and the second, and would miss a quick edit.
    """
    listed = Git(root).maybe("ls-files", "-z", "*.py") or ""
    sources = {root / name for name in listed.split("\0")[:-1]}
    folders = sorted({source.with_name(FOLDER) for source in sources})[:_MOST_FOLDERS]
    folders = [folder for folder in folders if folder.is_dir() and not folder.is_symlink()]
    for file in (file for folder in folders for file in folder.iterdir()):
        source = file.parent.with_name(f"{file.name.partition('.')[0]}.py")
        with suppress(OSError):
            if source in sources and source.stat().st_ctime_ns < file.stat().st_mtime_ns:
                continue
        remove(file)
    return folders
