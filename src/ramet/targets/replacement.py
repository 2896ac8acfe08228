"""Reading the code that an author offers in place of a function."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from ramet.targets.functions import Function, declared_name, decorators_of, find_functions, statement_of
from ramet.targets.imports import imports_in
from ramet.targets.languages import PYTHON
from ramet.targets.source import EditError, Source
from ramet.targets.syntax import ancestors, is_comment, known_language, parse, syntax_error, text_of, walk

_LEADING_IMPORTS = re.compile(r"(?:\s*(?:import\b|#include\b|using\b|//).*\n)*")
_ONE_DEFINITION = (
    "decorated_definition",
    "export_statement",
    "template_declaration",
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
    "const_declaration",
    "var_declaration",
    "type_declaration",
)


@dataclass(frozen=True)
class Helper:
    """A function, class or constant that the new function needs."""

    name: str
    node: Node
    member: bool
    """Whether it belongs beside the function in its class."""


@dataclass(frozen=True)
class Replacement:
    source: Source
    function: Function
    imports: tuple[str, ...]
    helpers: tuple[Helper, ...]


def read_replacement(source: Source, target: Function, code: str) -> Replacement:
    """Pick out the function and what it needs. The rest, such as an example of its use, is dropped."""
    language = known_language(source)
    offered, function = _locate(source, target, code.replace("\r\n", "\n") + "\n")
    root = parse(offered)
    helpers, used = _needed(offered, function, target)
    imports = [
        statement
        for node in root.named_children
        if node.type in language.imports
        for statement in imports_in(node, language, used)
    ]
    return Replacement(offered, function, tuple(imports), tuple(helpers))


def defined_name(node: Node) -> str:
    """The name that a statement defines, if it defines one."""
    if node.type in _ONE_DEFINITION:
        inner = [child for child in node.named_children if not is_comment(child)]
        return defined_name(inner[-1]) if inner else ""
    if node.type == "assignment":
        left = node.child_by_field_name("left")
        return text_of(left) if left is not None and left.type == "identifier" else ""
    if node.child_by_field_name("declarator"):
        return declared_name(node)
    if "import" in node.type:
        return ""
    return text_of(node.child_by_field_name("name") or node.child_by_field_name("property"))


def _locate(source: Source, target: Function, code: str) -> tuple[Source, Function]:
    readings = [source.with_text(code)]
    if source.language is not PYTHON and known_language(source).classes:
        # Some grammars know a method only inside a class.
        head = match[0] if (match := _LEADING_IMPORTS.match(code)) else ""
        owner = target.name.split(".")[-2:][0]
        readings.append(source.with_text(f"{head}class {owner} {{\n{code[len(head) :]}}};\n"))
    readings.sort(key=lambda reading: parse(reading).has_error)
    for reading in readings:
        found = [f for f in find_functions(reading) if f.short_name == target.short_name and not f.nested]
        if parse(reading).has_error and not target.node.has_error:
            break
        if found:
            # An author who shows the old function before the new one means the last.
            return reading, max(reversed(found), key=lambda f: (f.name == target.name, f.interface == target.interface))
    if parse(readings[0]).has_error:
        raise EditError(f"The new `{target.name}` does not parse: {syntax_error(readings[0])}.")
    raise EditError(f"The new code does not define `{target.short_name}`. Give the whole function.")


def _needed(offered: Source, function: Function, target: Function) -> tuple[list[Helper], set[str]]:
    """The helpers that the function reaches, in source order, and every name that they and it use."""
    statement = statement_of(function.node)
    holders = [statement, *ancestors(statement)]
    around = [node for holder in holders[1:] for node in holder.named_children if node not in holders]
    spare = {name: node for node in around if (name := defined_name(node)) and node.type != "package_declaration"}
    spare.pop(function.short_name, None)
    used: set[str] = set()
    helpers, queue = [], [statement]
    while queue:
        node = queue.pop()
        parts = (part for whole in (node, *decorators_of(node)) for part in walk(whole))
        used |= {text_of(part) for part in parts if part.type.endswith("identifier")}
        for name in sorted(used & spare.keys() - _parameter_names(function)):
            queue.append(spare.pop(name))
            helpers.append(Helper(name, queue[-1], _is_member(name, queue[-1], offered, target)))
    return sorted(helpers, key=lambda helper: helper.node.start_byte), used


def _parameter_names(function: Function) -> set[str]:
    """In Python, `items = [1, 2]` under a function of `items` is an example and not a constant."""
    if function.parameters is None or function.parameters.type != "parameters":
        return set()
    return {re.split(r"\W", text_of(part).lstrip("*"))[0] for part in function.parameters.named_children}


def _is_member(name: str, node: Node, offered: Source, target: Function) -> bool:
    language = known_language(offered)
    if not any(scope.type in language.classes for scope in ancestors(target.node)):
        return False
    if language.helpers_are_members or any(scope.type in language.classes for scope in ancestors(node)):
        return True
    owner = re.escape(target.name.split(".")[-2:][0])
    return bool(re.search(rf"\b(self|cls|this|Self|{owner})(\.|::){re.escape(name)}\b", offered.text))
