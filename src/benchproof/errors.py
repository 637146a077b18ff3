"""Every error that is the input's fault and not a bug."""


class BenchproofError(Exception):
    """Bad usage, configuration or input. The message says what to change."""


class UsageError(BenchproofError):
    """An argument is wrong, or this system cannot do what it asks."""


class ConfigError(BenchproofError):
    """The configuration file is wrong."""


class GitError(BenchproofError):
    """A revision cannot be found or checked out."""


class RunFolderError(BenchproofError):
    """A run folder cannot be found, read or written."""


class NoMatchingWorkload(BenchproofError):
    """The selection left nothing to measure."""


class FormatError(BenchproofError):
    """A result file or a receipt breaks a rule of its format."""


class UnreadableResults(FormatError):
    """Another tool's result file is damaged, too large, empty or of no known format."""


class InvalidBenchmarkProtocol(FormatError):
    """A line is no JSON object, an event is unknown or out of turn, or a count is wrong."""


class FailedBenchmarkProtocol(FormatError):
    """The process reported that benchmarks failed."""


class EmptyBenchmarkProtocol(FormatError):
    """The file holds no benchmark."""


class UnverifiedBenchmarkRow(FormatError):
    """A row breaks a rule, or its figures do not follow from its samples."""


class TooManyBenchmarks(FormatError):
    """A file has more than 256 rows."""


class TooManyInnerSamples(FormatError):
    """A row has more than 10,000 samples."""


class TooManyProcesses(FormatError):
    """A receipt would cover more than 100 processes."""


class InvalidBenchmarkReductionDomain(FormatError):
    """A domain flag is missing or is not a boolean."""


class InvalidExecutionOrder(FormatError):
    """The executions' indices or positions do not give one order."""


class FailedMeasuredProcess(FormatError):
    """A process exited with a status other than 0."""


class MissingBenchmarkArtifact(FormatError):
    """A file that the run needs is absent."""


class ArtifactChangedDuringReduction(FormatError):
    """A file changed while it was being read."""


class InvalidStructuredBenchmarkRows(FormatError):
    """A line of a structured file is not a wrapped row."""


class StructuredBenchmarkMismatch(FormatError):
    """A structured file does not wrap exactly the rows of its raw file."""


class MissingBenchmarkRow(FormatError):
    """A process has fewer rows than the first."""


class BenchmarkSetMismatch(FormatError):
    """A process has a benchmark that the first lacks."""


class DuplicateBenchmarkRow(FormatError):
    """A process has the same benchmark twice."""


class BenchmarkShapeMismatch(FormatError):
    """A benchmark's allocation attribution differs between processes."""


class InvalidBenchmarkReduction(FormatError):
    """A receipt is malformed, or its statistics do not follow from its values."""


class ReductionDomainMismatch(FormatError):
    """A receipt and its workload disagree on whether it was a direct benchmark."""


class ReductionMismatch(FormatError):
    """A receipt is not what its files reduce to."""


class ArtifactDigestMismatch(FormatError):
    """A file's size or SHA-256 is not the recorded one."""


class AnalysisMismatch(FormatError):
    """A figure in `analysis.json` does not follow from the raw files."""


__all__ = [name for name in dir() if name[0].isupper()]
