"""Checking a small project by its tests."""

from benchproof import Settings, check, verify
from benchproof.model.analysis import fails

CLEAR = Settings(confidence=50, larger_inputs=False)
IGNORED = {".gitignore": "__pycache__\nnode_modules\n"}


def judged(repo, old, new, command=None, settings=CLEAR, **options):
    repo.commit(old | IGNORED)
    repo.write(new)
    before = repo.git("status", "--porcelain")
    result = check(command, settings=settings, **options)
    assert verify(result.folder) and repo.git("status", "--porcelain") == before
    return result


def blamed(result):
    return sorted(row.benchmark for row in result.analysis.comparisons if fails(row))


def times_run(result, test):
    return sum(test in file.read_text() for file in result.folder.glob("raw/*-a.output"))
