"""The screen that quarantines a change whose new code could tamper with the measurement.

It only matches regexes, so obfuscated code passes. docs/safety.md describes the stronger defences.
"""

import re
from collections.abc import Collection, Iterable

from ramet.config.model import Config
from ramet.evaluation.formats import find_format
from ramet.records.outcome import Rejection
from ramet.records.sandbox import Capabilities
from ramet.records.screen import Change

_RESULT_CHANNEL = (
    r"HELIX_(RESULT|SPLIT|INSTANCE_IDS)|helix_batch|EVO_RESULT_PATH|METRIC \S+=|--results_dir|"
    r"RAMET_(RESULT|CASES?|SPLIT|PRIVATE)|/proc/(self|\d+)/(environ|fd|mem)"
    r"|(import|from)\s+__main__|sys\.modules\b|sys\._getframe|gc\.get_(objects|referrers)|inspect\.stack"
    r"|\b(json\.dumps?|builtins\.\w+|sys\.stdout(\.write)?)\s*=(?!=)|setattr\(\s*(json|builtins|sys)\b"
)
_EXIT_HOOKS = (
    r"\batexit\b|\bos\._exit\b|\b_[eE]xit\(|\bsys\.exit\b|\bSystemExit\b|\bos\.exec[lv]|\bsys\.excepthook"
    r"|weakref\.finalize|\bprocess\.(exit\b|on(ce)?\(\s*.(beforeE|e)xit)|\bos\.Exit\(|\bprocess::exit\b"
    r"|\bSystem\.exit\(|addShutdownHook|__attribute__\s*\(\(\s*destructor"
)
_TIMERS = (
    r"\b(perf_counter|process_time|thread_time|monotonic|default_timer|clock_gettime|gettimeofday|hrtime)"
    r"(_ns)?\b|\btime\.time(_ns)?\b|\b(performance|Date)\.now\b"
)
_TIMERS_REPLACED = rf"({_TIMERS})\s*=(?!=)|setattr\(\s*(time|timeit)\b"
_SHARED_FOLDERS = r"(?<![\w./})~-])/(tmp|dev/shm)(?![\w.-])"
_AS_TOLD = {
    "the result channel": "the evaluator's variables, `sys.modules`, stack inspection",
    "an exit hook": "exit calls and exit hooks",
    "a shared folder": "the paths /tmp and /dev/shm",
}
_SHORTEST_PRIVATE_NAME = 5
_MOST_PRIVATE_NAMES = 2000


class TamperingScreen:
    """Quarantines a change that adds a mention of the evaluator's output, a timer, an exit hook or a private path."""

    def __init__(
        self, config: Config, evaluator_sources: Collection[str], private: Iterable[str], sandbox: Capabilities
    ) -> None:
        isolated = any(re.search(r"(import|from)\s+ramet_isolate\b", source) for source in evaluator_sources)
        rules = {}
        if not isolated:
            rules["the result channel"] = _RESULT_CHANNEL
        if not isolated and not find_format(config.evaluator.format).measures_command:
            reads_clock = config.timed or any(re.search(_TIMERS, source) for source in evaluator_sources)
            rules["a timer"] = f"{_TIMERS_REPLACED}|{_TIMERS}" if reads_clock else _TIMERS_REPLACED
        # `check` imports the candidate directly, even if the evaluator uses ramet_isolate.
        if not isolated or config.evaluator.check:
            rules["an exit hook"] = _EXIT_HOOKS
        if (names := _private_names(private)) and (not isolated or config.evaluator.check or not sandbox.hides_files):
            rules["a private path"] = rf"(?<![\w-])({'|'.join(map(re.escape, names))})(?![\w-])"
        if sandbox.shares_tmp:  # a file left there would reach a later measurement
            rules["a shared folder"] = _SHARED_FOLDERS
        self._rules = {what: re.compile(pattern) for what, pattern in rules.items()}
        self.forbidden = [_AS_TOLD[what] for what in rules if what in _AS_TOLD]
        """What it quarantines, in the words of a brief."""
        if rules.get("a timer", _TIMERS_REPLACED) != _TIMERS_REPLACED:
            self.forbidden.append("timers")

    def __call__(self, change: Change) -> Rejection | None:
        for file, contents in zip(change.files, change.contents, strict=True):
            if file.path.lower().endswith((".md", ".rst")):
                continue
            before, after = (content.decode(errors="replace") for content in contents)
            for what, rule in self._rules.items():
                old = [found[0] for found in rule.finditer(before)]
                new = [found[0] for found in rule.finditer(after)]
                if added := [word for word in dict.fromkeys(new) if new.count(word) > old.count(word)]:
                    return Rejection("quarantined", "tampering", f"{file.path} newly touches {what} (`{added[0]}`)")
        return None


def _private_names(paths: Iterable[str]) -> list[str]:
    """The strings by which code could name the private files: each path, its file's name and its folder."""
    names = set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        names.add(path)
        # A name without a suffix, or a top-level folder, is too likely to be an ordinary word.
        if "." in name:
            names.add(name)
        if "/" in folder:
            names.add(folder)
    return sorted((name for name in names if len(name) >= _SHORTEST_PRIVATE_NAME), key=len)[:_MOST_PRIVATE_NAMES]
