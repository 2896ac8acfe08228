"""Finding where code seeds a random number generator, in each language that Ramet parses and in plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from ramet.targets.shape import leaves
from ramet.targets.source import Source
from ramet.targets.syntax import ancestors, is_docstring, parse, text_of, walk

_GLOBAL_SEEDERS = (
    *("seed", "Seed", "manual_seed", "manual_seed_all", "set_seed", "setSeed", "set_random_seed", "seed_everything"),
    *("srand", "srand48", "srandom"),
)
_GENERATORS = (
    *("Random", "RandomState", "default_rng", "SeedSequence", "PRNGKey", "PCG64", "MT19937", "Philox", "SFC64"),
    *("seedrandom", "alea", "Alea", "mulberry32", "splitmix32", "sfc32", "xoroshiro128plus", "MersenneTwister"),
    *("Chance", "NewSource", "NewPCG", "NewChaCha8", "seed_from_u64", "from_seed", "with_seed", "SplittableRandom"),
    *("mt19937", "mt19937_64", "minstd_rand", "default_random_engine", "ranlux24", "ranlux48", "seed_seq"),
)
SEED_WORDS = ("seed", "srand", "random_state", "rng_state", *_GENERATORS)
"""A file with none of these words, in any case, sets no seed."""

_SEED_NAME = re.compile(
    r"(?:^|_|-)(?:seeds?|SEEDS?)$|[a-z]Seeds?$|^(?:Seed|random_state|rng_state)$|^(?:seed|SEED)_val"
)
_SEED_IN_TEXT = re.compile(r"((?:seed|random_state)[\"']?(?:\s*[:=]\s*|\s+)[\"']?)\d+", re.IGNORECASE)
_SEED_SETTING = re.compile(r"(?:(?:seed|random_state)[\"']?\s*[:=]\s*|--[\w-]*seed\s+)[\"']?\d+", re.IGNORECASE)
_NUMBER = re.compile(r"\b\d[\w.']*")
_PUNCTUATION = " \t\r\n()[]{},;*+-<|^"
_LONGEST_NUMBER = 200
_ARGUMENT_LISTS = ("argument_list", "arguments", "initializer_list")
_NAME_FIELDS = ("name", "left", "key", "pattern", "declarator", "field", "property")
_VALUE_FIELDS = ("value", "right")
_STATEMENTS = ("expression_statement", "declaration", "preproc_def", "const_item")
_SOURCES_OF_SEEDS = re.compile(r"time|now|seed|source|pcg|env|rand", re.IGNORECASE)
_RANDOM_MODULES = re.compile(r"rand|numpy|torch|stdlib", re.IGNORECASE)


@dataclass(frozen=True)
class Seeding:
    """One place at which a file seeds a generator."""

    line: int
    is_fixed: bool
    """Whether the seed is a constant that the file itself spells out."""


def seedings(source: Source) -> list[Seeding]:
    """The calls that seed a generator, and the settings that fix a seed, in the file's order."""
    if source.language is None:
        lines = enumerate(source.text.splitlines(), 1)
        return [Seeding(number, True) for number, line in lines if _SEED_SETTING.search(line)]
    root = parse(source)
    constants = {name for name, value in _definitions(root) if _is_number(value)}
    found = {}
    for name, value in _definitions(root):
        if _SEED_NAME.search(name):
            found[value.start_point[0] + 1] = _is_number(value) or text_of(value) in constants
    for _, arguments in _seeding_calls(root):
        if not arguments.named_child_count:
            continue
        names = {text_of(node) for node in walk(arguments) if node.type == "identifier"}
        line = arguments.start_point[0] + 1
        found[line] = found.get(line, False) or names <= constants
    return [Seeding(line, is_fixed) for line, is_fixed in sorted(found.items())]


def differs_only_in_seeds(before: Source, after: Source) -> bool:
    """Whether two versions of a file have different seeds, and are otherwise the same but for layout and comments."""
    if after.language is None:
        masked = [_SEED_IN_TEXT.sub(r"\1", source.plain) for source in (before, after)]
        return before.plain != after.plain and masked[0] == masked[1]
    old = parse(before)
    new = parse(after)
    old_seeds = _seed_nodes(old)
    new_seeds = _seed_nodes(new)
    if _squeezed(old_seeds) == _squeezed(new_seeds):
        return False
    return _tokens_without(old, old_seeds, after) == _tokens_without(new, new_seeds, after)


def _seed_nodes(root: Node) -> list[Node]:
    """The parts of a file that do nothing but choose a seed: constants, arguments and whole statements."""
    found = []
    for name, value in _definitions(root):
        if _SEED_NAME.search(name) and _is_choice_of_seed(value):
            found.append(value.parent if value.parent and value.parent.type == "keyword_argument" else value)
    arguments_of_calls = set()
    for callee, arguments in _seeding_calls(root):
        if _computes(arguments):  # such as `db.seed(load(rows))`, which is real work
            continue
        arguments_of_calls.add(text_of(arguments).strip("(){} "))
        statement = arguments.parent.parent if arguments.parent else None
        if callee in _GLOBAL_SEEDERS and statement and statement.type == "expression_statement":
            found.append(statement)
        else:
            found.append(arguments)
    for name, value in _definitions(root):
        if name in arguments_of_calls and _is_number(value):
            found.append(_statement_that_only_defines(value) or value)
    return found


def _statement_that_only_defines(value: Node) -> Node | None:
    statement = next((outer for outer in ancestors(value) if outer.type.endswith(_STATEMENTS)), None)
    if statement is None or len(list(_definitions(statement))) > 1 or "(" in text_of(statement):
        return None
    return statement


def _computes(arguments: Node) -> bool:
    """Whether the arguments hold more than numbers, strings and names. The clock counts as a choice of seed."""
    calls = (node for node in walk(arguments) if "call" in node.type or "invocation" in node.type)
    loops = any("comprehension" in node.type or "generator" in node.type for node in walk(arguments))
    return loops or any(not _SOURCES_OF_SEEDS.search(text_of(call)) for call in calls)


def _is_choice_of_seed(value: Node) -> bool:
    return _is_number(value) or text_of(value) in ("None", "null")


def _tokens_without(root: Node, seeds: list[Node], source: Source) -> list[tuple[int, str, str]]:
    """A file's tokens without its seeds, its docstrings, and the imports that a new seed may bring."""
    assert source.language is not None
    imports = source.language.imports
    skipped = list(seeds)
    for node in walk(root):
        if is_docstring(node) or (node.type in imports and _RANDOM_MODULES.search(text_of(node))):
            skipped.append(node)
    spans = [range(node.start_byte, node.end_byte) for node in skipped]
    return [token for token in leaves(root, spans) if token[2] != ","]  # a new keyword argument brings a comma


def _squeezed(nodes: list[Node]) -> list[str]:
    return ["".join(text_of(node).split()) for node in nodes]


def _seeding_calls(root: Node) -> Iterator[tuple[str, Node]]:
    """Yield the name and the arguments of each call or declaration that gives a generator its seed."""
    for node in walk(root):
        if node.type not in _ARGUMENT_LISTS or node.parent is None:
            continue
        callee = node.prev_named_sibling
        if node.parent.type == "init_declarator":  # C++ names the generator's type: `std::mt19937 rng(1);`
            callee = next(ancestors(node.parent)).child_by_field_name("type")
        if (name := _last_word(callee)) in (*_GLOBAL_SEEDERS, *_GENERATORS):
            yield name, node


def _definitions(root: Node) -> Iterator[tuple[str, Node]]:
    """Yield each name with the value that it is given: by assignment, keyword, default, key, macro or option."""
    for node in walk(root):
        if node.type in _ARGUMENT_LISTS:
            yield from _option_default(node)
        name = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
        value = next(filter(None, map(node.child_by_field_name, _VALUE_FIELDS)), None)
        is_comparison = node.type.startswith(("binary", "boolean", "augmented", "compound", "for"))
        if name and value and not is_comparison:
            yield _last_word(name), value


def _option_default(arguments: Node) -> Iterator[tuple[str, Node]]:
    """Yield the name and default of an option, as in `add_argument("--seed", default=1)` or `get("SEED", 1)`."""
    if arguments.named_child_count < 2:
        return
    first, *others = arguments.named_children
    if "string" not in first.type or "RAMET_SEED" in text_of(first):
        return
    for other in others:
        value = other
        if text_of(other.child_by_field_name("name")) == "default":
            value = other.child_by_field_name("value") or other
        if _is_number(value):
            yield _last_word(first), value


def _last_word(node: Node | None) -> str:
    """The last word of a name: `seed` in `np.random.seed`, `"--seed"` or `settings["seed"]`."""
    words = re.findall(r"\w+", text_of(node)[-200:])
    return words[-1] if words else ""


def _is_number(node: Node) -> bool:
    """Whether an expression is made of number literals alone."""
    if node.end_byte - node.start_byte > _LONGEST_NUMBER:
        return False
    text = text_of(node)
    return bool(_NUMBER.search(text)) and not _NUMBER.sub("", text).strip(_PUNCTUATION)
