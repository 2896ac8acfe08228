"""A Bloom filter: a set of keys in few bytes, at the price of sometimes claiming a key that it was not given."""

import hashlib

BITS_PER_KEY = 4.0  # ramet: tune 2..16
HASHES = 1  # ramet: tune 1..12


def build(keys):
    """The filter, as bytes."""
    table = bytearray(int(len(keys) * BITS_PER_KEY / 8))
    for key in keys:
        for bit in _bits(key, 8 * len(table)):
            table[bit // 8] |= 1 << bit % 8
    return bytes(table)


def query(table, keys):
    """For each key, whether the filter may hold it."""
    return [all(table[bit // 8] >> bit % 8 & 1 for bit in _bits(key, 8 * len(table))) for key in keys]


def _bits(key, size):
    for salt in range(HASHES):
        yield int.from_bytes(hashlib.blake2s(bytes([salt]) + key, digest_size=8).digest(), "big") % size
