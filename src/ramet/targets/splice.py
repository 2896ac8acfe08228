"""Putting a new version of a function in place of the old."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ramet.targets.functions import Function, decorators_of, functions_named, statement_of
from ramet.targets.imports import add_imports
from ramet.targets.languages import PYTHON, Language
from ramet.targets.layout import indent_at, indent_step, line_start, reindent
from ramet.targets.replacement import Helper, Replacement, defined_name, read_replacement
from ramet.targets.source import EditError, Source
from ramet.targets.syntax import ancestors, is_comment, known_language, syntax_error, text_of, tokens

Change = tuple[int, int, str]


def splice(source: Source, target: Function, code: str) -> Source:
    """
    Replace a function with the one of its name in `code`, or raise EditError.

    Its decorators stay and new ones join them. Imports and helpers that the new function needs come with it.
    """
    new = read_replacement(source, target, code)
    steps = (
        indent_step(new.source.data, new.function.body, new.function.indent),
        indent_step(source.data, target.body, target.indent),
    )
    text = reindent(new.source.data, new.function.node, target.indent, steps, new.function.start)
    changes = [*_helpers(source, target, new, steps), *_decorators(target, new), *_template(target, new)]
    result = add_imports(source.patched(*changes, (target.start, target.end, text)), new.imports)
    if error := syntax_error(result, before=source):
        raise EditError(f"With the new `{target.name}`, {source.path} does not parse: {error}.")
    return result


def splice_named(source: Source, name: str, code: str) -> Source:
    """Replace a function by name. Among overloads, the signature in `code` picks one."""
    found = functions_named(source, name)
    if len(found) > 1:
        new = read_replacement(source, found[0], code).function
        same = [function for function in found if function.interface == new.interface]
        if len(same) != 1:
            lines = ", ".join(str(function.lines[0]) for function in found)
            raise EditError(f"{source.path} defines `{name}` at lines {lines}, and the signature picks none of them.")
        found = same
    return splice(source, found[0], code)


def _decorators(target: Function, new: Replacement) -> Iterator[Change]:
    old = decorators_of(target.node)
    for decorator in decorators_of(new.function.node):
        if any(tokens(decorator) == tokens(other) for other in old):
            continue
        text = reindent(new.source.data, decorator, target.indent)
        namesakes = [other for other in old if _decorator_name(other) == _decorator_name(decorator)]
        if len(namesakes) == 1:
            old.remove(namesakes[0])
            yield namesakes[0].start_byte, namesakes[0].end_byte, text
        else:
            yield target.start, target.start, f"{text}\n{target.indent}"


def _decorator_name(node: Node) -> str:
    return re.split(r"[(\]=]", text_of(node))[0].strip()


def _template(target: Function, new: Replacement) -> Iterator[Change]:
    """A C++ template header stays, unless the new function has its own."""
    old, offered = statement_of(target.node), statement_of(new.function.node)
    if offered.type == "template_declaration":
        header = new.source.data[offered.start_byte : new.function.start].decode().strip()
        yield old.start_byte, target.start, f"{header}\n{target.indent}"


def _helpers(source: Source, target: Function, new: Replacement, steps: tuple[str, str]) -> Iterator[Change]:
    language, data = known_language(source), source.data
    for helper in new.helpers:
        anchor = statement_of(target.node) if helper.member else _outermost(target.node, language)
        if _already_there(helper, anchor, source):
            continue
        indent = indent_at(data, anchor.start_byte)
        parts = [part for part in decorators_of(helper.node) if part.end_byte <= helper.node.start_byte]
        start = min(part.start_byte for part in (*parts, helper.node))
        text = reindent(new.source.data, helper.node, indent, steps, start)
        following = helper.node.next_sibling
        text += ";" if following is not None and following.type == ";" else ""
        gap = "\n\n\n" if language is PYTHON and not indent else "\n\n"
        place = _above(anchor, data)
        yield place, place, indent + text + gap


def _already_there(helper: Helper, anchor: Node, source: Source) -> bool:
    siblings = anchor.parent.named_children if anchor.parent else []
    namesakes = [node for node in siblings if defined_name(node) == helper.name]
    if any(_core(node) == _core(helper.node) for node in namesakes):
        return True
    if namesakes:
        raise EditError(f"The new code also redefines `{helper.name}` in {source.path}. Change that separately.")
    return False


def _core(node: Node) -> tuple[str, ...]:
    return tuple(token for token in tokens(node) if token not in ("export", ";"))


def _outermost(node: Node, language: Language) -> Node:
    """The statement that holds a node, at the top level of its file or namespace."""
    for parent in ancestors(node):
        if parent.parent is None or parent.parent.type in language.namespaces or "preproc_if" in parent.type:
            break
        node = parent
    return node


def _above(node: Node, data: bytes) -> int:
    """The start of the line above which code can go without parting a node from its comments."""
    node = min([node, *decorators_of(node)], key=lambda part: part.start_byte)
    while (before := node.prev_sibling) is not None and is_comment(before):
        alone = not data[line_start(data, before.start_byte) : before.start_byte].strip()
        adjoins = data.count(b"\n", before.end_byte - 1, node.start_byte) <= 1
        if not alone or not adjoins or text_of(before).startswith(("#!", "//!")):
            break
        node = before
    start = line_start(data, node.start_byte)
    return node.start_byte if data[start : node.start_byte].strip() else start
