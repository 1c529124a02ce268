"""One pool of threads for every kernel. Tasks write apart, so results never depend on the thread count."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.extending import intrinsic

from cubesplat.kernels.jit import CONFIG, inlined

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = CONFIG.NUMBA_NUM_THREADS


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="cubesplat")  # the caller works too


os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def _atomic_increment(_: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), build


_increment: Any = intrinsic(_atomic_increment)


@inlined
def tasks(counter: np.ndarray, count: int) -> Iterator[int]:
    """The numbers below `count` that this thread takes, from the counter that `share` hands to a kernel."""
    task = _increment(counter)
    while task < count:
        yield task
        task = _increment(counter)


def share(kernel: Callable[..., None], *args: Any, cores: int | None = None) -> None:
    """Run `kernel(counter, *args)` on every core, this thread included; it loops over `tasks(counter, n)`.

    Waking a core takes about as long as 0.1 ms of work, so a short job says how many `cores` it can use.
    """
    counter, threads = np.zeros(1, np.int64), THREADS if cores is None else min(cores, THREADS)
    helpers = [_pool().submit(kernel, counter, *args) for _ in range(threads - 1)]
    try:
        kernel(counter, *args)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def each(function: Callable[[Item], Result], items: Iterable[Item], cores: int = THREADS) -> list[Result]:
    """`map` on at most `cores`, for work that releases the GIL."""
    listed, results = list(items), dict[int, Result]()
    waiting = enumerate(listed)

    def take_items(_: np.ndarray) -> None:
        for i, item in waiting:
            results[i] = function(item)

    share(take_items, cores=min(len(listed), cores))
    return [results[i] for i in range(len(listed))]
