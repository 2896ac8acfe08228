"""Put numbers, file sizes and durations into words with humanize."""

import humanize

for n in range(1, 1500):
    assert humanize.intcomma(n * 1234)
    assert humanize.intword(n * 123456)
    assert humanize.ordinal(n)
    assert humanize.fractional(n / 8)
    assert humanize.naturalsize(n * 98765)
    assert humanize.naturaldelta(n * 77)
    assert humanize.precisedelta(n * 91)
