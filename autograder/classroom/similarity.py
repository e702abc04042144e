"""Groups of submissions that share long stretches of rare code: evidence, never a penalty."""

import builtins
import keyword
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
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
MAX_HOLDERS = 30  # of a rare stretch, which keeps the work linear in the class size
MAX_GROUPS = 30

Hashes = NDArray[np.uint32]
Held = dict[tuple[int, ...], list[int]]  # stretches, by the works that hold them


@dataclass(frozen=True)
class Fingerprint:
    hashes: Hashes  # one for each stretch of tokens
    lines: NDArray[np.uint32]  # the line of each token

    def lines_with(self, shared: Collection[int]) -> set[int]:
        starts = np.flatnonzero(np.isin(self.hashes, list(shared)))
        return set(self.lines[(starts[:, None] + np.arange(STRETCH)).ravel()].tolist())


@dataclass(frozen=True)
class Group:
    shares: dict[str, float]  # by work: the most that it shares with another. The closest first.
    shared: list[int]  # the rare stretches that at least two of them have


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


def _rare(own: Sequence[Hashes], crowd: int, ring: int) -> tuple[list[int], Held]:
    """How many rare stretches each work has, and who holds those that are shared.

    A stretch is rare if at most a `crowd` has it. A larger `ring` may have it too, if the very
    same works share many: the holders of a common solution differ from one stretch to the next.
    """
    hashes = np.concatenate(own)
    works = np.repeat(np.arange(len(own)), list(map(len, own)))
    order = np.argsort(hashes, kind="stable")
    stretches, starts, counts = np.unique(hashes[order], return_index=True, return_counts=True)
    holders, held = works[order].tolist(), defaultdict(list)
    is_shared = (counts > 1) & (counts <= max(crowd, ring))
    for stretch, start, count in np.column_stack([stretches, starts, counts])[is_shared].tolist():
        held[tuple(holders[start : start + count])].append(stretch)
    kept = {who: what for who, what in held.items() if len(who) <= crowd or len(what) >= MIN_SHARED}
    rare = np.bincount(works[order][starts[counts == 1]], minlength=len(own)).tolist()
    for who, what in kept.items():
        for work in who:
            rare[work] += len(what)
    return rare, kept


def _pairs(rare: Sequence[int], held: Held) -> list[tuple[float, int, int, int]]:
    """The share, the number of shared stretches, and the two works. The closest first."""
    shared: Counter[tuple[int, int]] = Counter()
    for who, what in held.items():
        for pair in combinations(who, 2):
            shared[pair] += len(what)
    enough = ((n, a, b) for (a, b), n in shared.items() if n >= MIN_SHARED)
    pairs = ((n / min(rare[a], rare[b]), n, a, b) for n, a, b in enough)
    return sorted((pair for pair in pairs if pair[0] >= MIN_SHARE), key=lambda p: (-p[0], -p[1]))


def groups(
    prints: Mapping[str, Fingerprint], expected: Fingerprint, *, knows_template: bool = True
) -> list[Group]:
    """Works that are similar to each other, or through a third. What is `expected` is no sign."""
    works = list(prints)
    if len(works) < 2:
        return []
    own = [np.setdiff1d(prints[work].hashes, expected.hashes) for work in works]
    crowd = min(max(4, len(works) // 10), MAX_HOLDERS)
    if not knows_template:  # then it is what everybody has
        crowd = min(crowd, len(works) - 1)
    rare, held = _rare(own, crowd, ring=min(len(works) // 2, MAX_HOLDERS))
    shares: dict[int, float] = {}
    joined: dict[int, set[int]] = {}
    for share, _, *pair in _pairs(rare, held):
        shares |= {work: share for work in pair if work not in shares}
        small, large = sorted((joined.setdefault(work, {work}) for work in pair), key=len)
        if small is not large:
            large |= small
            joined |= dict.fromkeys(small, large)
    leaders = {work: id(members) for work, members in joined.items()}
    found = {leader: Group({}, []) for leader in leaders.values()}
    for work, share in shares.items():
        found[leaders[work]].shares[works[work]] = share
    for who, what in held.items():
        inside = [leaders[work] for work in who if work in leaders]
        for leader in {leader for leader in inside if inside.count(leader) > 1}:
            found[leader].shared.extend(what)
    return list(found.values())[:MAX_GROUPS]
