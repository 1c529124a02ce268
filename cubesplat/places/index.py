"""Which keyframes share ORB descriptors with a view, in a time that does not grow with their number.

A few bits of each descriptor address it in each of several hash tables, so there is no vocabulary to train.
"""

import numpy as np

TABLES, SLOTS = 6, 4  # slots in a bucket
FIRST_BITS = 11
MAX_DISTANCE = 50  # bits in which two sightings of one point may differ


class Index:
    def __init__(self) -> None:
        self._bits = np.random.default_rng(0).permutation(256)[: TABLES * 32].reshape(32, TABLES)
        self._count = 0
        self._descriptors, self._owners = np.empty((0, 32), np.uint8), np.empty(0, np.int32)
        self._resize(FIRST_BITS)

    def add(self, owner: int, descriptors: np.ndarray) -> None:
        start, stop = self._count, self._count + len(descriptors)
        while stop > len(self._owners):
            self._resize(self._width + 1)
        self._descriptors[start:stop], self._owners[start:stop], self._count = descriptors, owner, stop
        self._file(start, stop)

    def votes(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The owners that hold any of these descriptors and how many each holds, the most first."""
        found = self._tables[np.arange(TABLES), self._buckets(descriptors)].reshape(-1, TABLES * SLOTS)
        asking, held = np.nonzero(found >= 0)[0], found[found >= 0]
        near = np.unpackbits(descriptors[asking] ^ self._descriptors[held], axis=1).sum(axis=1) <= MAX_DISTANCE
        pairs = np.unique(self._owners[held[near]].astype(np.int64) * len(descriptors) + asking[near])
        owners, counts = np.unique(pairs // max(len(descriptors), 1), return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return owners[order], counts[order]

    def _resize(self, width: int) -> None:
        """The tables are never more than half full."""
        room = (SLOTS << width) // 2 - len(self._owners)
        self._descriptors, self._owners = (
            np.pad(self._descriptors, ((0, room), (0, 0))),
            np.pad(self._owners, (0, room)),
        )
        self._width, self._tables = width, np.full((TABLES, 1 << width, SLOTS), -1, np.int32)
        for start in range(0, self._count, 1 << 16):
            self._file(start, min(start + (1 << 16), self._count))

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
        return (1 << np.arange(self._width)) @ np.unpackbits(descriptors, axis=1)[:, self._bits[: self._width]]
