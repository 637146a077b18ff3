"""Frameworks whose calls return before their work is done. None is imported here."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def waiter() -> Callable[[], None] | None:
    """Return a function that waits for all started work, or None if no device is in use."""
    waits = [one.synchronize for one in _torch_devices()]
    if _cupy_pool():
        waits.append(sys.modules["cupy"].cuda.runtime.deviceSynchronize)
    if _jax_in_use():
        waits.append(partial(_wait_for_jax, sys.modules["jax"]))

    def wait() -> None:
        for one in waits:
            one()

    return wait if waits else None


def forget_peak() -> None:
    for device in _torch_devices():
        getattr(device, "reset_peak_memory_stats", bool)()


def peak_bytes() -> int:
    """Sum the devices' peaks: PyTorch's since `forget_peak`, the others' for the whole process."""
    total = sum(getattr(device, "max_memory_allocated", int)() for device in _torch_devices())
    total += pool.total_bytes() if (pool := _cupy_pool()) else 0
    for device in sys.modules["jax"].local_devices() if _jax_in_use() else ():
        total += (device.memory_stats() or {}).get("peak_bytes_in_use", 0)
    return int(total)


def _torch_devices() -> list[Any]:
    torch = sys.modules.get("torch")
    kinds = (getattr(torch, name, None) for name in ("cuda", "xpu"))
    found = [kind for kind in kinds if getattr(kind, "is_initialized", bool)()]
    apple = getattr(torch, "mps", None) if sys.platform == "darwin" else None
    return [*found, apple] if getattr(apple, "is_available", bool)() else found


def _cupy_pool() -> Any:
    pool: Any = getattr(sys.modules.get("cupy"), "get_default_memory_pool", bool)()
    return pool if pool and pool.total_bytes() else None


def _jax_in_use() -> bool:
    bridge = sys.modules.get("jax._src.xla_bridge")
    return "jax" in sys.modules and bool(getattr(bridge, "backends_are_initialized", bool)())


_markers: list[Any] = []


def _wait_for_jax(jax: Any) -> None:
    """JAX waits only for an array. A device works in order, so one more step stands for all."""
    if not _markers:
        start = [jax.device_put(0.0, device) for device in jax.local_devices()]
        _markers.extend((jax.jit(lambda value: jax.numpy.sin(value)), start))
    step, start = _markers
    jax.block_until_ready([step(value) for value in start])
