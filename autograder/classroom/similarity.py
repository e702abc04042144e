"""Groups of submissions that share long stretches of rare code: evidence, never a penalty."""

import builtins
import keyword
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

TOKEN = re.compile(r"""\#.*|("[^"\n]*"|'[^'\n]*'|\.?[^\W\d]\w*|\d[\d.]*|\S)""")  # not comments
KEPT_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])
STRETCH = 12  # tokens
WEIGHTS = np.uint32(1_000_003) ** np.arange(STRETCH, dtype=np.uint32)  # of a rolling hash
MAX_TOKENS = 20_000
MIN_SHARED, MIN_SHARE = 60, 0.6
MAX_HOLDERS = 30  # most works that may share a rare stretch; keeps the cost linear in class size
MAX_GROUPS = 30

Hashes = NDArray[np.uint32]


@dataclass(frozen=True)
class Fingerprint:
    hashes: Hashes  # one for each stretch of tokens
    lines: NDArray[np.uint32]  # the line of each token

    def packed(self) -> bytes:
        return np.concatenate([[len(self.hashes)], self.hashes, self.lines]).astype("<u4").tobytes()

    @staticmethod
    def unpacked(packed: bytes) -> Fingerprint:
        numbers = np.frombuffer(packed, "<u4")
        return Fingerprint(numbers[1 : numbers[0] + 1], numbers[numbers[0] + 1 :])

    def lines_with(self, shared: Hashes) -> set[int]:
        starts = np.flatnonzero(np.isin(self.hashes, shared))
        return set(self.lines[(starts[:, None] + np.arange(STRETCH)).ravel()].tolist())


@dataclass(frozen=True)
class SimilarGroup:
    shares: dict[str, float]  # each work's highest overlap with another, in descending order
    shared: Hashes  # the rare stretches that at least two of them have


@lru_cache(10_000)
def _shape(token: str) -> int:
    """A token's hash. All variables hash alike, as do all strings, so renaming hides no copy."""
    is_variable = token[0].islower() or token[0] == "_" or token.startswith("X")
    shape = "s" if token[0] in "'\"" else "v" if is_variable and token not in KEPT_NAMES else token
    return zlib.crc32(shape.encode())


def fingerprint(lines: Iterable[str], given: Collection[str] = ()) -> Fingerprint:
    """Lines that are in `given`, the template, do not count."""
    codes: list[int] = []
    numbers: list[int] = []
    for number, line in enumerate(map(str.strip, lines)):
        if line not in given and not line.startswith(("import ", "from ")):
            tokens = list(filter(None, TOKEN.findall(line)))
            codes += map(_shape, tokens)
            numbers += [number] * len(tokens)
    kept = np.array(codes[:MAX_TOKENS], dtype=np.uint32)
    hashes = np.correlate(kept, WEIGHTS) if len(kept) >= STRETCH else kept[:0]
    return Fingerprint(hashes, np.array(numbers[:MAX_TOKENS], dtype=np.uint32))


def _holders(prints: Collection[Fingerprint]) -> tuple[Hashes, csr_array]:
    """All distinct stretches, and a 0/1 matrix of stretches by the works that have them."""
    keyed = [one.hashes.astype(np.uint64) << 32 | work for work, one in enumerate(prints)]
    keys = np.sort(np.concatenate(keyed))
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    stretches, starts = np.unique((keys >> 32).astype(np.uint32), return_index=True)
    cells = np.ones(len(keys), int), keys.astype(np.uint32), np.append(starts, len(keys))
    return stretches, csr_array(cells, shape=(len(stretches), len(prints)))


def _is_rare(holders: csr_array, knows_template: bool) -> NDArray[np.bool]:
    """Marks the stretches that few works have, or that belong to a larger ring of copiers.

    In a ring, exactly the same works share many stretches. With a common solution, the set of works
    differs from one stretch to the next.
    """
    size, counts = holders.shape[1], holders.sum(axis=1)
    few = min(max(4, size // 10), MAX_HOLDERS)
    if not knows_template:  # then what every work has is taken to be the template
        few = min(few, size - 1)
    whose = holders @ np.random.default_rng(0).integers(2**56, size=size)  # a hash of each row
    _, kind, alike = np.unique(whose, return_inverse=True, return_counts=True)
    is_of_ring = (counts <= min(size // 2, MAX_HOLDERS)) & (alike[kind] >= MIN_SHARED)
    return np.asarray((counts <= few) | is_of_ring)


def groups(
    prints: Mapping[str, Fingerprint], expected: Fingerprint, *, knows_template: bool = True
) -> list[SimilarGroup]:
    """Groups of works linked by similarity, directly or through others. The most similar first."""
    works = list(prints)
    if len(works) < 2:
        return []
    stretches, holders = _holders(prints.values())
    is_own = ~np.isin(stretches, expected.hashes)
    kept = np.flatnonzero(is_own)[_is_rare(holders[is_own], knows_template)]
    stretches, holders = stretches[kept], holders[kept]

    both, rare = (holders.T @ holders).tocoo(), holders.sum(axis=0)
    shares = both.data / np.minimum(rare[both.row], rare[both.col])
    is_close = (both.row != both.col) & (both.data >= MIN_SHARED) & (shares >= MIN_SHARE)
    close = csr_array((shares[is_close], (both.row[is_close], both.col[is_close])), both.shape)
    _, labels = connected_components(close)
    best, members = close.max(axis=1).toarray(), defaultdict(list)
    for work in np.argsort(-best, kind="stable")[: np.count_nonzero(best)]:
        members[labels[work]].append(work)
    return [
        SimilarGroup(
            {works[w]: float(best[w]) for w in own}, stretches[holders @ (labels == label) > 1]
        )
        for label, own in list(members.items())[:MAX_GROUPS]
    ]
