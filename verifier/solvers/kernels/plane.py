"""The cut for two features, by two sweeps.

Points are numbered from left to right, and `heights` is a permutation: a later point dominates an
earlier one exactly when it is higher. `words` is a bitset of the heights with an open deficit, in
levels like the dominance index, which begin at `starts`. It is left empty.
"""

from verifier.core.exact import Array
from verifier.solvers.kernels.blocks import END, LOWER, START, UPPER, Blocks, Cut
from verifier.solvers.kernels.lanes import LANE_BITS, LAST_LANE, borrowed, lowest_lane
from verifier.solvers.kernels.wide import add, assign, clear, is_less, negate, sign

# `heights`, `words` and `starts`; then scratch space, for each height and for each member.
type Plane = tuple[Array, Array, Array, Array, Array]


def toggle(words: Array, starts: Array, height: int) -> None:
    for level in range(len(starts) - 1):
        word = starts[level] + (height >> LANE_BITS)
        before = words[word]
        words[word] = before ^ 1 << int(height & LAST_LANE)
        if before != 0 and words[word] != 0:
            break
        height >>= LANE_BITS


def lowest_from(words: Array, starts: Array, height: int) -> int:
    """The least set height that is at least `height`, or -1."""
    level = 0
    mask = 0
    while level < len(starts) - 1:
        lane = height & LAST_LANE
        mask = int(words[starts[level] + (height >> LANE_BITS)]) >> lane >> min(level, 1)
        if mask != 0:
            break
        level += 1
        height >>= LANE_BITS
    if mask == 0:
        return -1
    height += min(level, 1) + lowest_lane(mask)
    for lower in range(level - 1, -1, -1):
        height = (height << LANE_BITS) + lowest_lane(int(words[starts[lower] + height]))
    return height


def sweep_leftwards(blocks: Blocks, block: int, into: Cut, plane: Plane) -> None:
    """Each excess fills the lowest open deficits that dominate it. `reach` receives the last height
    that a node filled, a height over all others if excess is left, or a deficit's own height."""
    members, spans, amounts = blocks
    _, ends, flows = into
    heights, words, starts, place_at, reach = plane
    for place in range(spans[block, END] - 1, spans[block, START] - 1, -1):
        point = members[place]
        ends[place, LOWER] = point
        ends[place, UPPER] = point
        reach[place] = heights[point]
        clear(flows, place)
        if sign(amounts, place) < 0:
            negate(amounts, place)
            place_at[heights[point]] = place
            toggle(words, starts, int(heights[point]))
            continue
        while sign(amounts, place) > 0:
            height = lowest_from(words, starts, int(reach[place]))
            if height < 0:
                reach[place] = len(heights)
                break
            other = int(place_at[height])
            reach[place] = height
            # The arc is stored with whichever end it uses up.
            spent, kept = (place, other) if is_less(amounts, place, other) else (other, place)
            ends[spent, LOWER] = point
            ends[spent, UPPER] = members[other]
            assign(flows, spent, amounts, spent)
            add(amounts, kept, amounts, spent, -1)
            clear(amounts, spent)
            if spent == other:
                toggle(words, starts, height)
    height = lowest_from(words, starts, 0)
    while height >= 0:
        toggle(words, starts, height)
        height = lowest_from(words, starts, height)


def plane_cuts(blocks: Blocks, into: Cut, plane: Plane) -> None:
    """The blocks' amounts are used up."""
    blocks = borrowed(blocks)
    into = borrowed(into)
    plane = borrowed(plane)
    heights, _, _, _, reach = plane
    for block in range(len(blocks.spans)):
        sweep_leftwards(blocks, block, into, plane)
        # From the left, the chosen region's floor only sinks. A node joins it if it has excess
        # left, or filled a deficit over the floor, since that could be served from the region.
        floor = len(heights)
        for place in range(blocks.spans[block, START], blocks.spans[block, END]):
            into.chosen[place] = reach[place] >= floor
            if into.chosen[place]:
                floor = min(floor, int(heights[blocks.members[place]]))
