"""The shapes of the toon lobes that light a card in Cycles. `scripts/refit.py` refits them."""

# For a lobe toward a cube's face, edge or corner: the degrees at which it starts to fall and is
# gone, its height, and the length of its direction in the mix. These were fitted to the exact mix
# under random suns. A length under 1 adds back the contrast that overlapping lobes lose.
LOBES = {1: (3, 48, 1.234, 0.943), 2: (1.5, 42, 1.795, 0.81), 3: (6, 36.5, 1.259, 0.819)}
# For a lobe on the card's horizon: its turn to either side of the normal, then its radius and its
# height, each as a slope and an offset over how far the normal leans. All are in radians, and were
# fitted to a backlit diffuse ball.
RIM_LOBES = {
    0: ((1, 0.05), (-0.06, 0.77)),
    0.42: ((0.78, 0.13), (-0.27, 0.68)),
    0.81: ((0.49, 0.14), (-0.35, 0.67)),
    1.2: ((0.12, 0.23), (-0.17, 0.36)),
}
