"""Which keyframes share ORB descriptors with a view, in a time that does not grow with their number.

A few bits of each descriptor address it in each of several hash tables, so there is no vocabulary to train.
"""

import numpy as np

TABLES, SLOTS = 6, 4  # slots in a bucket
MIN_WIDTH = 11  # bits in an address
MAX_DISTANCE = 40  # bits in which two sightings of one point may differ
BATCH = 1 << 16

_BITS = np.random.default_rng(0).permutation(256)[: 32 * TABLES].reshape(32, TABLES)
_ONES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1, dtype=np.uint8)


class Index:
    def __init__(self) -> None:
        self._descriptors, self._owners = np.empty((0, 32), np.uint8), np.empty(0, np.int32)  # −1 owns what is free
        self._count: int = 0
        self._rebuild(0)

    def add(self, owner: int, descriptors: np.ndarray) -> None:
        if self._count + len(descriptors) > len(self._owners):
            self._rebuild(len(descriptors))
        start, stop = self._count, self._count + len(descriptors)
        self._descriptors[start:stop], self._owners[start:stop], self._count = descriptors, owner, stop
        self._file(start, stop)

    def remove(self, owner: int) -> None:
        self._owners[self._owners == owner] = -1

    def votes(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The owners that hold any of these descriptors and how many each holds, the most first."""
        found = self._tables[np.arange(TABLES), self._buckets(descriptors)].reshape(-1, TABLES * SLOTS)
        asking, held = np.nonzero(found >= 0)[0], found[found >= 0]
        distances = _ONES.take(descriptors.take(asking, axis=0) ^ self._descriptors.take(held, axis=0)).sum(axis=1)
        near = (distances <= MAX_DISTANCE) & (self._owners[held] >= 0)
        pairs = np.unique(self._owners[held[near]].astype(np.int64) << 32 | asking[near])  # one vote a descriptor
        owners, counts = np.unique(pairs >> 32, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return owners[order], counts[order]

    def _rebuild(self, coming: int) -> None:
        """Drop what was removed and leave room to grow. The tables never get more than half full."""
        kept = self._owners >= 0
        self._count = int(kept.sum())
        self._width = max(MIN_WIDTH, (3 * (self._count + coming) // SLOTS).bit_length())
        room = (SLOTS << self._width) // 2 - self._count
        self._descriptors = np.pad(self._descriptors[kept], ((0, room), (0, 0)))
        self._owners = np.pad(self._owners[kept], (0, room), constant_values=-1)
        self._tables = np.full((TABLES, 1 << self._width, SLOTS), -1, np.int32)
        for start in range(0, self._count, BATCH):
            self._file(start, min(start + BATCH, self._count))

    def _file(self, start: int, stop: int) -> None:
        """A full bucket keeps what it has: the first visit to a place is the one that a loop needs."""
        for table, buckets in zip(self._tables, self._buckets(self._descriptors[start:stop]).T, strict=True):
            order = np.argsort(buckets, kind="stable")
            buckets = buckets[order]
            slots = (table[buckets] >= 0).sum(axis=1) + np.arange(len(order)) - np.searchsorted(buckets, buckets)
            fits = slots < SLOTS
            table[buckets[fits], slots[fits]] = start + order[fits]

    def _buckets(self, descriptors: np.ndarray) -> np.ndarray:
        """[N, TABLES]."""
        return (1 << np.arange(self._width)) @ np.unpackbits(descriptors, axis=1)[:, _BITS[: self._width]]
