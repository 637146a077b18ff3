"""Whether two jars differ only in classes that no JVM of the warm-up has loaded."""

import re
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from benchproof.measure.job import Job
from benchproof.measure.program import Program
from benchproof.model.journal import Basis
from benchproof.runtimes.runtime import Built

_LOADED = re.compile(r"(?m)^(\S+) source: (.*)")
_OF_THE_BUILD = "META-INF/maven/"


def watch(job: Job, program: Program, folder: Path) -> dict[str, str]:
    """Log the classes loaded from jars. In a folder of classes, each is a file seen opened."""
    products = job.origins and job.origins.products
    if not any(name.endswith(".jar") for name in products or ()) or re.search(
        r"[\s:'\"]", str(folder)
    ):
        return {}
    log = f"-Xlog:class+load:file={folder}/%p.classes:none:filecount=0"
    own = f"-XX:+IgnoreUnrecognizedVMOptions {log}"
    return {"JAVA_TOOL_OPTIONS": f"{own} {program.env.get('JAVA_TOOL_OPTIONS', '')}"}


def alike(built: Built) -> Basis | None:
    if built.new.suffix != ".jar":
        return None
    try:
        old, new = (_entries(jar) for jar in built[:2])
    except (OSError, BadZipFile):
        return None
    logs = (log for folder in built.records for log in folder.glob("*.classes"))
    loaded = [one for log in logs for one in _LOADED.findall(log.read_text(errors="replace"))]
    names = {name.rpartition(".")[2] + ".class" for name, _ in loaded}
    differing = {name for name, _ in old ^ new if not name.startswith(_OF_THE_BUILD)}
    unloaded = all(n.endswith(".class") and n.rpartition("/")[2] not in names for n in differing)
    seen = any(built.new.name in source for _, source in loaded)
    return "same_code" if unloaded and (seen or not differing) else None


def _entries(jar: Path) -> set[tuple[str, int]]:
    with ZipFile(jar) as archive:
        return {(one.filename, one.CRC) for one in archive.infolist() if not one.is_dir()}
