"""xoshiro256++, spelled out so that seeded results are the same under every library version."""

from typing import TypeVar

_MASK = 2**64 - 1
_T = TypeVar("_T")


class Xoshiro:
    def __init__(self, seed: int) -> None:
        words = []
        for _ in range(4):  # SplitMix64
            seed = (seed + 0x9E3779B97F4A7C15) & _MASK
            word = ((seed ^ (seed >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
            word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _MASK
            words.append(word ^ (word >> 31))
        self._state = words

    def below(self, bound: int, count: int) -> list[int]:
        """Draw from `range(bound)` without bias, by Lemire's multiply-and-reject method."""
        a, b, c, d = self._state
        least = 2**64 % bound
        draws: list[int] = []
        while len(draws) < count:
            total = (a + d) & _MASK
            product = (((total << 23 | total >> 41) + a) & _MASK) * bound
            shifted = (b << 17) & _MASK
            c ^= a
            d ^= b
            b ^= c
            a ^= d
            c ^= shifted
            d = (d << 45 | d >> 19) & _MASK
            if product & _MASK >= least:
                draws.append(product >> 64)
        self._state = [a, b, c, d]
        return draws

    def shuffled(self, items: list[_T]) -> list[_T]:
        """Return a copy that is shuffled by Fisher-Yates, from the front."""
        items = list(items)
        for place in range(len(items) - 1):
            other = place + self.below(len(items) - place, 1)[0]
            items[place], items[other] = items[other], items[place]
        return items
