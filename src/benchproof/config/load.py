"""Finding and reading the configuration, with errors that name the line."""

import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from benchproof.config.floors import floor_rule
from benchproof.config.schema import Config, Thresholds, Workload
from benchproof.errors import ConfigError, UsageError
from benchproof.model.metric import CUSTOM, METRICS
from benchproof.model.wire.acquisition import MOST_WORKLOADS
from benchproof.units import parse_percent

FILE_NAME = "benchproof.toml"
_MOST_BYTES = 4 * 2**20
# tomllib takes time and memory by the square of a key's parts.
_MOST_KEY_PARTS = 100
_KEY_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_LONG_KEY = re.compile(
    rf"(?:^|[{{,])[ \t\[]*(?:{_KEY_PART}[ \t]*\.[ \t]*){{{_MOST_KEY_PARTS}}}", re.MULTILINE
)


@dataclass(frozen=True)
class Project:
    config: Config
    folder: Path
    """Relative paths in the configuration start here."""
    file: Path | None = None


def find_project(start: Path, file: Path | None = None) -> Project:
    """Read `file`, or else the nearest configuration at or above `start` within its repository."""
    if file is not None:
        file = Path(os.path.realpath(start / file))  # `resolve` has an odd error for a loop
        return Project(_read(file) or Config(), file.parent, file)
    for folder in (start, *start.parents):
        for path in (folder / FILE_NAME, folder / "pyproject.toml"):
            if path.is_file() and (config := _read(path)) is not None:
                return Project(config, folder, path)
        if (folder / ".git").exists():
            break
    return Project(Config(), start)


def suggestion(word: str, known: Iterable[str]) -> str:
    names = sorted(known)
    word = {"cmd": "command", "run": "command", "build": "setup"}.get(word, word)
    close = get_close_matches(word.lower().replace("-", "_"), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names[:30])}"


def _read(path: Path) -> Config | None:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MOST_BYTES + 1)  # a pipe or a device states no size
        if max(len(text), path.stat().st_size) > _MOST_BYTES:
            raise ConfigError(f"{path}: a configuration may be at most 4 MiB")
        if long := _LONG_KEY.search(text):
            line = text.count("\n", 0, long.start()) + 1
            raise ConfigError(f"{path}:{line}: a key may have at most {_MOST_KEY_PARTS} parts")
        table = tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: not UTF-8 at byte {error.start}; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}") from None
    if path.name == "pyproject.toml" or list(table) == ["tool"]:
        tools = table.get("tool")
        if not isinstance(tools, dict) or "benchproof" not in tools:
            return None
        return _Reader(path, text).config(tools["benchproof"], ("tool", "benchproof"))
    return _Reader(path, text).config(table, ())


@dataclass(frozen=True)
class _Reader:
    path: Path
    text: str

    def config(self, table: Any, keys: tuple[str, ...]) -> Config:
        workloads = self._take(table, "workloads", keys)
        if len(workloads) > MOST_WORKLOADS:
            self._fail((*keys, "workloads"), f"there may be at most {MOST_WORKLOADS} workloads")
        config: Config = self._convert(table, Config, keys)
        for name, entry in workloads.items():
            if not name.strip():
                self._fail((*keys, "workloads"), "a workload's name cannot be blank")
            config.workloads[name] = self._workload(entry, (*keys, "workloads", name))
        return config

    def _workload(self, table: Any, keys: tuple[str, ...]) -> Workload:
        benchmarks = self._take(table, "benchmarks", keys)
        workload: Workload = self._convert(table, Workload, keys)
        for pattern, entry in benchmarks.items():
            place = (*keys, "benchmarks", pattern)
            workload.benchmarks[pattern] = self._convert(entry, Thresholds, place)
        return workload

    def _take(self, table: Any, key: str, keys: tuple[str, ...]) -> dict[str, Any]:
        """Named tables are converted one by one, so that an error can say which."""
        entries = table.pop(key, {}) if isinstance(table, dict) else {}
        if not isinstance(entries, dict):
            self._fail((*keys, key), f"write each as a table with a name: [{key}.NAME]")
        return entries

    def _convert(self, table: Any, kind: type[Thresholds], keys: tuple[str, ...]) -> Any:
        if not isinstance(table, dict):
            self._fail(keys, f"this must be a table, such as [{'.'.join(keys)}]")
        for key in table:
            if key not in kind.__struct_fields__:
                advice = suggestion(key, kind.__struct_fields__)
                if key in Config.__struct_fields__:
                    advice = "it belongs at the top, before the first table"
                elif key in Workload.__struct_fields__:
                    advice = "it belongs in a [workloads.NAME] table"
                self._fail((*keys, key), f"unknown key; {advice}")
        self._percents(table, ["threshold", "confidence"], keys)
        if isinstance(by_metric := table.get("thresholds"), dict):
            for metric in [m for m in by_metric if m not in METRICS and not m.startswith(CUSTOM)]:
                advice = suggestion(metric, METRICS)
                self._fail((*keys, "thresholds", metric), f"unknown metric; {advice}")
            self._percents(by_metric, list(by_metric), (*keys, "thresholds"))
        try:
            converted = msgspec.convert(table, kind)
            for text in [converted.floor] if isinstance(converted.floor, str) else converted.floor:
                floor_rule(text)
            return converted
        except UsageError as error:
            self._fail((*keys, "floor"), str(error))
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at ")
            problem = re.sub(r"matching regex '\^\(/.*", "that starts with a slash", problem)
            problem = re.sub(r"matching regex .*(\\Z)'", "of one line, without odd signs", problem)
            problem = re.sub(r"matching regex .*", "that is not blank", problem)
            problem = problem.replace(" | null", "").replace("Object missing", "missing")
            self._fail((*keys, *re.findall(r"\$\.(\w+)", place)), problem)

    def _percents(self, table: dict[str, Any], names: list[str], keys: tuple[str, ...]) -> None:
        """Take "5%" as the command line does."""
        for name in names:
            if isinstance(value := table.get(name), str) and value != "off":
                try:
                    table[name] = parse_percent(value)
                except UsageError as error:
                    self._fail((*keys, name), str(error))

    def _fail(self, keys: tuple[str, ...], problem: str) -> NoReturn:
        # tomllib keeps no positions, so follow the keys down the text.
        position = 0
        for key in (key for key in keys if len(key) <= 200):  # bounds keep the search linear
            pattern = rf"""^[^#\n]*?(?<![\w-])["']?({re.escape(key)})["']?\s{{0,80}}+[=.\]]"""
            line_start = self.text.rfind("\n", 0, position) + 1
            if found := re.compile(pattern, re.MULTILINE).search(self.text, line_start):
                position = found.start(1)
        line = self.text.count("\n", 0, position) + 1
        raise ConfigError(f"{self.path}:{line}: {'.'.join(keys)}: {problem}")
