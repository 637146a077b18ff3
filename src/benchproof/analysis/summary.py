"""The analysis of one invocation, from its ledger."""

from msgspec.structs import asdict

from benchproof.analysis import paired
from benchproof.analysis.findings import Graded, with_findings
from benchproof.analysis.ledger import Ledger
from benchproof.model.analysis import Analysis, Comparison, FailureRow, NoteRow, WorkloadSummary
from benchproof.model.findings import RunSummary, Support
from benchproof.model.manifest import Side
from benchproof.model.series import METRICS

_METHOD = "paired_anytime_valid_sign_test_median_percent_change"


def analyse(ledger: Ledger) -> Analysis:
    manifest, accounts = ledger.manifest, ledger.accounts.values()
    doubts = [
        NoteRow(
            workload=a.entry.name, kind="time_withheld", message=f"no verdict on time: {a.doubt}"
        )
        for a in accounts
        if a.doubt and a.rounds and not a.failures
    ]
    analysis = Analysis(
        kind=manifest.kind,
        candidate=run_summary(ledger, "candidate"),
        baseline=run_summary(ledger, "baseline"),
        # Both sides of a round share one host and one moment.
        comparison_support=Support(state="supported", supported=True),
        confidence_percent=manifest.confidence_percent,
        stopped=ledger.end.reason if ledger.end else "interrupted",
        elapsed_seconds=ledger.end.elapsed_ns / 1e9 if ledger.end else 0,
        workloads=[
            WorkloadSummary(
                workload=account.entry.name,
                design=account.choice.design if account.choice else None,
                design_reason=account.choice.reason if account.choice else "",
                rounds=account.rounds,
            )
            for account in accounts
        ],
        failures=[FailureRow(**asdict(f)) for account in accounts for f in account.failures],
        notes=[NoteRow(**asdict(note)) for note in ledger.notes] + doubts,
    )
    graded = [
        Graded(
            row=row,
            status=_status(row),
            samples=(row.rounds, row.rounds),
            method=_METHOD,
            confidence_per_mille=int(manifest.confidence_percent * 10),
        )
        for account in accounts
        for row in paired.comparisons(ledger, account)
    ]
    return with_findings(analysis, graded, manifest.workloads)


def run_summary(ledger: Ledger, side: Side) -> RunSummary:
    manifest, accounts = ledger.manifest, ledger.accounts.values()
    source = manifest.sources[side]
    failed = sum(any(f.side == side for f in account.failures) for account in accounts)
    passed = sum(account.rounds > 0 and not account.failures for account in accounts)
    return RunSummary(
        run_id=manifest.run_id if side == "candidate" else f"{manifest.run_id}:baseline",
        ran=passed + failed,
        passed=passed,
        failed=failed,
        label=source.label,
        commit=source.commit,
        uncommitted=source.uncommitted,
    )


def _status(row: Comparison) -> str | None:
    if row.verdict == "regressed":
        return "sample_regression"
    worse = row.percent_change is None or row.percent_change >= row.threshold_percent
    above_floor = row.candidate - row.baseline >= METRICS[row.metric].floor
    uncertain = row.verdict == "inconclusive" and worse and above_floor
    return "sample_regression_uncertain" if uncertain else None
