"""Serve a skewed stream of requests through several caches, and print how many missed."""

import random

from cachetools import LFUCache, LRUCache, TTLCache, cached

rng = random.Random(1)
requests = [int(rng.paretovariate(0.4)) % 2000 for _ in range(22_000)]
tick = 0
misses = {"pages": 0, "prices": 0, "sessions": 0}


@cached(LRUCache(128))
def page(number, language="en"):
    misses["pages"] += 1
    return f"/{language}/{number}"


prices = LFUCache(64)
sessions = TTLCache(256, ttl=500, timer=lambda: tick)
for number in requests:
    tick += 1
    page(number, language="de" if number % 3 else "en")
    for name, cache in (("prices", prices), ("sessions", sessions)):
        if cache.get(number) is None:
            misses[name] += 1
            cache[number] = tick
    if tick % 5000 == 0:
        sessions.clear()
print(misses, len(list(sessions)))
