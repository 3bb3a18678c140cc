"""One sum of binomial terms, carried from size to size in place of a table of all of them."""


class BinomialWalk:
    """Sums of C(n, c) first^c second^(n-c). Each step in n or in c takes a few operations, so it is
    quick when asked for rising sizes and ends. `second` is positive."""

    def __init__(self, first: int, second: int) -> None:
        self._first = first
        self._second = second
        self._start(0)

    def sum_below(self, size: int, end: int) -> int:
        """Over c < `end`, which is from 0 to `size` + 1."""
        if end == 0:
            return 0
        if end > size:
            return int((self._first + self._second) ** size)
        if size < self._size or end <= self._count or self._count == 0:
            self._start(size)
        while self._size < size:
            self._raise_size()
        while self._count < end - 1:
            self._raise_count()
        return self._total

    def _start(self, size: int) -> None:
        # `_term` is that of c = `_count`, and `_total` adds up the terms as far as that one.
        self._size = size
        self._count = 0
        self._term: int = self._second**size
        self._total: int = self._term

    def _raise_size(self) -> None:
        self._total = (self._first + self._second) * self._total - self._first * self._term
        self._size += 1
        self._term = self._term * (self._second * self._size) // (self._size - self._count)

    def _raise_count(self) -> None:
        factor = (self._size - self._count) * self._first
        self._count += 1
        self._term = self._term * factor // (self._count * self._second)
        self._total += self._term
