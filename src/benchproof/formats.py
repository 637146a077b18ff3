"""The `tiny.profiling` formats as functions: reduction, the host gate, analyses and their
ranking.
"""

from benchproof.analysis.gate import gate
from benchproof.analysis.priority import Importance, rank
from benchproof.model.wire.host import Host
from benchproof.model.wire.receipt import Domain, Receipt
from benchproof.store.analysis_file import read_analysis
from benchproof.store.reduction.capture import Execution, capture
from benchproof.store.reduction.codec import parse_receipt, write_receipt
from benchproof.store.reduction.verify import relocate, verify_receipt

__all__ = [
    "Domain",
    "Execution",
    "Host",
    "Importance",
    "Receipt",
    "capture",
    "gate",
    "parse_receipt",
    "rank",
    "read_analysis",
    "relocate",
    "verify_receipt",
    "write_receipt",
]
