"""The plainest search: ask for a faster file, and keep it if it passes the check and measures faster."""

import re

from assignment import Answer, Assignment
from trial import speed

PROMPT = """\
{goal}

```python
{library}
```

Rewrite the slow code with a better algorithm or data structure. Reply with the whole file in one code block."""

job = Assignment.read()
best = job.library
first = best_speed = speed(job.project, best)[0]
for _ in range(job.calls):
    reply = job.ask(PROMPT.format(goal=job.goal, library=best.strip()))
    library = block[1] if (block := re.search(r"```\w*\n(.*?)(```|\Z)", reply, re.DOTALL)) else reply
    if (measured := speed(job.project, library)[0]) > best_speed:
        best, best_speed = library, measured
job.hand_in(Answer(best, best_speed / first))
