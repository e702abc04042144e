"""Pairs of submissions that share long stretches of rare code: evidence, never a penalty."""

import builtins
import keyword
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

TOKEN = re.compile(r"""\#.*|("[^"\n]*"|'[^'\n]*'|\.?[^\W\d]\w*|\d[\d.]*|\S)""")  # not comments
KEPT_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])
STRETCH = 12  # tokens
WEIGHTS = np.uint32(1_000_003) ** np.arange(STRETCH, dtype=np.uint32)  # of a rolling hash
MAX_TOKENS = 20_000
MIN_SHARED, MIN_SHARE = 60, 0.6
MAX_PAIRS = 30


@dataclass(frozen=True)
class Fingerprint:
    hashes: NDArray[np.uint32]  # one for each stretch of tokens
    lines: NDArray[np.uint32]  # the line of each token

    def lines_with(self, shared: Collection[int]) -> set[int]:
        starts = np.flatnonzero(np.isin(self.hashes, list(shared)))
        return set(self.lines[(starts[:, None] + np.arange(STRETCH)).ravel()].tolist())


@dataclass(frozen=True)
class Pair:
    works: tuple[str, str]
    share: float
    lines: tuple[set[int], set[int]]


@lru_cache(10_000)
def _shape(token: str) -> int:
    """Renaming variables or rewording texts does not hide a copy. Methods and classes stay."""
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


def similar_pairs(
    prints: Mapping[str, Fingerprint], expected: Fingerprint, *, knows_template: bool = True
) -> list[Pair]:
    """A stretch is rare unless it is `expected` or much of the class has it."""
    works = list(prints)
    own = [np.setdiff1d(prints[work].hashes, expected.hashes) for work in works]
    if len(works) < 2:
        return []
    hashes, counts = np.unique(np.concatenate(own), return_counts=True)
    crowd = min(max(4, len(works) // 10), 30)  # the cap keeps the work linear in the class size
    if not knows_template:  # then it is what everybody has
        crowd = min(crowd, len(works) - 1)
    counts_of = [counts[np.searchsorted(hashes, mine)] for mine in own]
    rare = [int((count <= crowd).sum()) for count in counts_of]
    holders: dict[int, list[int]] = {}
    for index, (mine, count) in enumerate(zip(own, counts_of, strict=True)):
        for stretch in mine[(count > 1) & (count <= crowd)].tolist():
            holders.setdefault(stretch, []).append(index)
    shared: Counter[tuple[int, int]] = Counter()
    for group, stretches in Counter(map(tuple, holders.values())).items():
        shared.update(dict.fromkeys(combinations(group, 2), stretches))
    shares = [
        (n / min(rare[a], rare[b]), n, a, b) for (a, b), n in shared.items() if n >= MIN_SHARED
    ]
    pairs = []
    for share, _, a, b in sorted(shares, reverse=True)[:MAX_PAIRS]:
        if share >= MIN_SHARE:
            both = [h for h in np.intersect1d(own[a], own[b]).tolist() if h in holders]
            lines = prints[works[a]].lines_with(both), prints[works[b]].lines_with(both)
            pairs.append(Pair((works[a], works[b]), share, lines))
    return pairs
