"""`check --cluster`: each workload is a shard, measured by whichever host is free."""

import shutil
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from benchproof.checking.checker import Checker
from benchproof.checking.pipeline import measure_in_rounds
from benchproof.checking.prepare.contents import Contents, copy_into, from_repository
from benchproof.checking.prepare.sides import measure_in_workspace
from benchproof.checking.prepare.workloads import Chosen
from benchproof.cluster.archive import pack, unpack
from benchproof.cluster.dask_pool import Pool, alone_on_host
from benchproof.errors import UsageError
from benchproof.measure.checkout.folder import Checkout
from benchproof.measure.checkout.workspace import digest, state_of, workspace
from benchproof.measure.program import input_file
from benchproof.model.journal import Ending
from benchproof.model.manifest import Side
from benchproof.model.progress import Listener, Progress
from benchproof.model.wire.host import Host
from benchproof.runs.invocation import keeping
from benchproof.runs.merging import finish_whole
from benchproof.runs.plan import Plan
from benchproof.runs.result import Result
from benchproof.runs.resume import earlier_folder, finished_result, writing
from benchproof.runtimes.table import CONVENTIONS
from benchproof.store import layout
from benchproof.store.reader import shards_of


@dataclass(frozen=True, repr=False)
class _Archives:
    sides: dict[Side, bytes]
    inputs: dict[Path, bytes]

    def fill(self, side: Side, checkout: Checkout, *_: object) -> None:
        checkout.clear()
        unpack(self.sides[side], checkout.root)


@dataclass(frozen=True, repr=False)
class _Parcel:
    plan: Plan
    contents: Contents
    archives: _Archives


def measure_on_cluster(
    checker: Checker, plan: Plan, address: str, listener: Listener | None
) -> Result:
    tell = listener or (lambda _: None)
    with closing(Pool(address)) as pool:
        checker, settings = checker.divided(len(pool.hosts())), plan.settings
        plan = replace(checker.plan(*plan.sources.values()), settings=settings)
        workloads = checker.choice.workloads
        tell(Progress("packing both sides"))
        parcel = _pack(checker, plan, pool.private_files, listener)
        wanted = structs.replace(parcel.plan.manifest(), host=Host(), shards=len(workloads))
        earlier = earlier_folder(wanted, settings, plan.home)
        if done := finished_result(earlier, settings):
            return done
        with writing(wanted, earlier, settings, plan.home) as (writer, _), keeping(writer.folder):
            folder, count, started = writer.folder, len(workloads), time.monotonic()
            left = set(range(1, count + 1)) - {int(s.name) for s in shards_of(folder, wanted)}

            def arguments(index: int) -> tuple[object, ...] | None:
                budget = settings.budget and settings.budget - (time.monotonic() - started)
                chosen = workloads[index - 1]
                given = (index, chosen, _input(chosen), writer.manifest.seed, budget)
                return None if budget is not None and budget <= 0 else given

            ending: Ending = "budget"
            try:
                tell(Progress(f"measuring on the cluster; {len(left)} of {count} workloads left"))
                for index, packed in pool.each(_measure, parcel, sorted(left), arguments):
                    _keep(packed, folder / layout.shard_folder(index))
                    left.remove(index)
                    tell(Progress(f"measured {workloads[index - 1].name}; {len(left)} left"))
            except KeyboardInterrupt:
                ending = "interrupted"
            return finish_whole(writer, ending if left else "finished", settings)


def _pack(checker: Checker, plan: Plan, private: set[Path], listener: Listener | None) -> _Parcel:
    paths = set(filter(None, map(_input, checker.choice.workloads)))
    archives = _Archives({}, {path: path.read_bytes() for path in paths})
    with from_repository(checker.repository, plan, checker.files, listener) as (space, contents):
        for side, checkout in space.checkouts.items():
            contents.fill(side, checkout, (), None)
            copy_into(contents, side, checkout.root, contents.included)
            for file in (file for file in private if file.is_relative_to(contents.project)):
                (checkout.root / file.relative_to(contents.project)).unlink(missing_ok=True)
            archives.sides[side] = pack(checkout.root)
    # A rebuild is wanted once on each host, and not for every workload.
    fresh = str(time.time_ns()) if contents.rebuild else ""
    keys = {
        side: digest(key, fresh, state_of(contents.included)) for side, key in contents.keys.items()
    }
    contents = replace(contents, keys=keys, fill=archives.fill, included=(), rebuild=False)
    return _Parcel(replace(plan, sources=contents.sources), contents, archives)


def _input(chosen: Chosen) -> Path | None:
    path = input_file(chosen.cwd, chosen.config.input)
    if path and not path.is_file():
        raise UsageError(f"the input {path} is no regular file, and cannot travel to a worker")
    return path


def _keep(packed: bytes, folder: Path) -> None:
    """Unpack into the folder, either whole or not at all."""
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    unpack(packed, partial)
    partial.rename(folder)


def _measure(
    parcel: _Parcel, index: int, chosen: Chosen, stdin: Path | None, seed: int, budget: float | None
) -> bytes:
    """Measure one shard on a worker, and return its packed run folder."""
    plan = parcel.plan.part(index, len(parcel.plan.workloads))
    with (
        alone_on_host() as still_wanted,
        workspace(
            parcel.contents.project / ".cluster", CONVENTIONS.build_tools, lambda: None
        ) as space,
        tempfile.TemporaryDirectory(prefix="benchproof-") as scratch,
    ):

        def watch(_: Progress) -> None:
            if not still_wanted():
                raise KeyboardInterrupt

        if stdin:
            (copy := Path(scratch, "input")).write_bytes(parcel.archives.inputs[stdin])
            chosen = replace(chosen, config=structs.replace(chosen.config, input=str(copy)))
        out = Path(scratch, "run")
        settings = replace(plan.settings, out=out, resume=None, seed=seed, budget=budget)
        plan = replace(plan, settings=settings)
        done = measure_in_workspace(
            space, parcel.contents, plan, [chosen], measure_in_rounds, watch
        )
        return pack(done.folder)
