"""Every error that is the input's fault and not a bug. The command line prints the class name."""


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
