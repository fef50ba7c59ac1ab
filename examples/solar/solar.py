"""The solar node, from its equations to its image."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import surmise

ACTIONS = {"sleep": (0.25, 0), "send": (1.0, 1), "burst": (2.2, 3)}  # energy, packets
NOON_SUN = [0.7, 1.4, 2.6, 4.0]


def outcomes(action: str, battery: int, hour: int, weather: int, queue: int) -> Iterator[Any]:
    if action != "sleep" and 0 in (battery, queue):
        return
    energy, packets = ACTIONS[action]
    sent, sun = min(queue, packets), NOON_SUN[weather] * math.sin((hour - 12) * math.pi / 24)
    level, part = divmod(round(battery - energy + max(0, sun), 12), 1)
    skies = {sky: 0.02 for sky in (weather - 1, weather + 1) if 0 <= sky < 4}
    skies[weather] = 1 - sum(skies.values())
    chances = itertools.product(enumerate([1 - part, part]), skies.items(), enumerate([0.2, 0.8]))
    for (up, p), (sky, q), (arrived, r) in chances:
        charge = min(max(int(level) + up, 0), 63)
        after = (charge, (hour + 1) % 48, sky, min(queue - sent + arrived, 7))
        yield p * q * r, after, sent, {"brownout": battery > 0 and charge == 0}


start = {"battery": 32, "hour": 0, "weather": 2, "queue": 0}
node = surmise.Mdp.from_function(outcomes, start=start, actions=ACTIONS)
goal: dict[str, Any] = {"discount": 0.998, "start": start, "limit": {"brownout": 0.005}}
print(node.compile("out/solar", actions_only=True, **goal))
