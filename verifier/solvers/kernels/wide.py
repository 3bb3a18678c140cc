"""Integers of any fixed width, so that large inputs stay both exact and compiled.

A number is one row of an int64 array. Every limb but the last holds LIMB_BITS bits; the last is
signed. A row of one limb is an ordinary int64.
"""

from verifier.core.exact import Array

LIMB_BITS = 31
LIMB_MASK = (1 << LIMB_BITS) - 1


def top_limb(numbers: Array) -> int:
    return int(numbers.shape[1] - 1)


def only_limb(numbers: Array) -> int:
    """Takes the place of `top_limb` in code compiled for one limb, whose loops then fold away."""
    return 0


def sign(numbers: Array, row: int) -> int:
    top = top_limb(numbers)
    bits = 0
    for limb in range(top + 1):
        bits |= numbers[row, limb]
    if numbers[row, top] < 0:
        return -1
    return 1 if bits != 0 else 0


def is_less(numbers: Array, row: int, other: int) -> bool:
    limb = top_limb(numbers)
    while limb > 0 and numbers[row, limb] == numbers[other, limb]:
        limb -= 1
    return bool(numbers[row, limb] < numbers[other, limb])


def clear(numbers: Array, row: int) -> None:
    for limb in range(top_limb(numbers) + 1):
        numbers[row, limb] = 0


def assign(numbers: Array, row: int, source: Array, other: int) -> None:
    for limb in range(top_limb(numbers) + 1):
        numbers[row, limb] = source[other, limb]


def swap(numbers: Array, row: int, other: int) -> None:
    for limb in range(top_limb(numbers) + 1):
        numbers[row, limb], numbers[other, limb] = numbers[other, limb], numbers[row, limb]


def negate(numbers: Array, row: int) -> None:
    add(numbers, row, numbers, row, -2)


def add(numbers: Array, row: int, source: Array, other: int, factor: int) -> None:
    """numbers[row] += factor * source[other], for a factor of one limb."""
    top = top_limb(numbers)
    carry = 0
    for limb in range(top):
        total = numbers[row, limb] + factor * source[other, limb] + carry
        numbers[row, limb] = total & LIMB_MASK
        carry = total >> LIMB_BITS
    numbers[row, top] += factor * source[other, top] + carry


def add_product(
    numbers: Array, row: int, left: Array, first: int, right: Array, second: int, factor: int
) -> None:
    """numbers[row] += factor * left[first] * right[second], for non-negative operands and a factor
    of 1 or -1. The product must fit in a row, so the limbs that this leaves out are zero."""
    top = top_limb(numbers)
    for shift in range(top + 1):
        digit = factor * right[second, shift]
        carry = 0
        for limb in range(shift, top):
            total = numbers[row, limb] + digit * left[first, limb - shift] + carry
            numbers[row, limb] = total & LIMB_MASK
            carry = total >> LIMB_BITS
        numbers[row, top] += digit * left[first, top - shift] + carry
