"""Render the pages of a small manual with mistune, and print a checksum."""

import hashlib

import mistune

PAGE = """\
# Release {n}

This release makes **start-up** faster and *fixes* the `--config` flag. Read the [guide](https://example.org/v{n}/guide)
or the [notes][notes] before you upgrade, and ~~never~~ always keep a backup.

## Steps

1. Stop the service with `svc stop {n}`.
2. Install the package:
   - on Linux, from the [mirror](/downloads/{n}.tar.gz "Mirror")
   - elsewhere, from source & by hand

> Settings older than version {n} are _not_ read.

```python
client = connect(port={n}, retry=True)
```

| Flag | Default | Meaning |
|:-----|--------:|---------|
| `-j` | {n} | Jobs at one time |
| `-q` | off | Print less |

![Timings of {n}](img/{n}.png)

[notes]: https://example.org/notes?id={n}
"""

digest = hashlib.sha256()
for n in range(140):
    digest.update(mistune.html(PAGE.format(n=n)).encode())
print(digest.hexdigest())
