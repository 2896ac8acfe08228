"""Finding the functions and methods in a file."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from tree_sitter import Node

from ramet.targets.languages import Language
from ramet.targets.layout import indent_at, reindent
from ramet.targets.source import EditError, Source
from ramet.targets.syntax import ancestors, is_comment, known_language, parse, squeeze, text_of, tokens, walk

DECORATORS = ("decorator", "attribute_item", "annotation", "marker_annotation")
WRAPPERS = ("decorated_definition", "export_statement", "template_declaration")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_BINDINGS = {
    "variable_declarator": ("name", "value"),
    "field_definition": ("property", "value"),
    "public_field_definition": ("name", "value"),
    "assignment_expression": ("left", "right"),
}
"""The JavaScript node types that assign a function to a name, each with its name field and value field."""


@dataclass(frozen=True)
class Function:
    """A function or method, and where it lies in its file."""

    name: str
    """Qualified with dots by the namespaces, classes and functions around it, in every language."""
    start: int
    """The offset of its first byte, after any decorators."""
    end: int
    lines: range
    """Its line numbers, counted from 1 and including decorators."""
    signature: str
    indent: str
    nested: bool
    """Whether it is inside another function."""
    node: Node = field(repr=False, compare=False)
    body: Node = field(repr=False, compare=False)
    parameters: Node | None = field(repr=False, compare=False)

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def interface(self) -> tuple[str, ...]:
        """The signature as tokens, without a trailing comma, for comparing."""
        head = (n for n in walk(self.node) if self.start <= n.start_byte and n.end_byte <= self.body.start_byte)
        found = [token for node in head if node.child_count == 0 for token in tokens(node)]
        return tuple(a for a, b in zip(found, [*found[1:], ""], strict=True) if (a, b) != (",", ")"))

    def code(self, source: Source) -> str:
        """The function's text, dedented and without decorators."""
        return reindent(source.data, self.node, "", start=self.start)


def find_functions(source: Source) -> list[Function]:
    """Every named function that has a body, in source order. Empty if the language is unknown."""
    if source.language is None:
        return []
    language = source.language
    data = source.data
    found = (_function(node, language, data) for node in walk(parse(source)) if _value(node, language))
    return [function for function in found if function]


def functions_named(source: Source, name: str) -> list[Function]:
    """The functions with this qualified name, or else this last part. Raises EditError if none or ambiguous."""
    known_language(source)
    functions = find_functions(source)
    name = name.replace("::", ".").replace(".<locals>", "")
    found = [function for function in functions if function.name == name]
    if not found:
        found = [function for function in functions if function.name.endswith(f".{name}")]
    names = sorted({function.name for function in found})
    if len(names) > 1:
        raise EditError(f"`{name}` in {source.path} could be any of {', '.join(names)}. Give the full name.")
    if not found:
        close = get_close_matches(name, [function.name for function in functions], n=1)
        hint = f" Did you mean `{close[0]}`?" if close else ""
        raise EditError(f"{source.path} has no function `{name}`.{hint}")
    return found


def function_at(functions: list[Function], line: int) -> Function | None:
    """The innermost function that contains a line number."""
    return next((function for function in reversed(functions) if line in function.lines), None)


def statement_of(node: Node) -> Node:
    """A definition with the `export`, `template` or decorators that wrap it."""
    while node.parent is not None and node.parent.type in WRAPPERS:
        node = node.parent
    return node


def decorators_of(node: Node) -> list[Node]:
    """A definition's decorators, attributes and annotations. Some grammars put them before the node, some in it."""
    before: list[Node] = []
    sibling = node.prev_sibling
    while sibling is not None and (sibling.type in DECORATORS or is_comment(sibling)):
        before.insert(0, sibling)
        sibling = sibling.prev_sibling
    return [part for part in (*before, *_split_head(node)[0]) if not is_comment(part)]


def declared_name(node: Node) -> str:
    """The name in a C or C++ declarator, however deep among pointers and parentheses."""
    while node.type.endswith("declarator") or node.child_by_field_name("declarator"):
        inner = node.child_by_field_name("declarator") or next(iter(node.named_children), None)
        if inner is None:
            break
        node = inner
    return _plain_name(node)


def _function(node: Node, language: Language, data: bytes) -> Function | None:
    value = _value(node, language)
    body = value.child_by_field_name("body") if value else None
    if value is None or body is None or not (name := name_of(node)):
        return None
    outer = list(ancestors(node))
    scopes = [
        scope for scope in outer if scope.type in language.classes + language.namespaces or _value(scope, language)
    ]
    if node.type == "variable_declarator" and outer[0].named_child_count == 1:
        node = outer[0]
    start = _split_head(node)[1]
    first = min([node, *decorators_of(node)], key=lambda part: part.start_byte)
    head = [part for part in walk(node) if part.end_byte <= body.start_byte and part.start_byte >= start]
    head_end = max((p.end_byte for p in head if p.child_count == 0 and not is_comment(p)), default=start)
    return Function(
        name=".".join(filter(None, [*map(name_of, reversed(scopes)), name])),
        start=start,
        end=node.end_byte,
        lines=range(first.start_point[0] + 1, node.end_point[0] + 2),
        signature=squeeze(data[start:head_end].decode()).removesuffix(":"),
        indent=indent_at(data, start),
        nested=any(_value(scope, language) for scope in scopes),
        node=node,
        body=body,
        parameters=_parameters(value),
    )


def _value(node: Node, language: Language) -> Node | None:
    """The node with the parameters and body, if `node` defines a function."""
    if node.type in language.functions:
        return node
    if node.type not in _BINDINGS:
        return None
    value = node.child_by_field_name(_BINDINGS[node.type][1])
    if value is not None and value.type in _FUNCTION_VALUES:
        return value
    return None


def _parameters(node: Node) -> Node | None:
    inner: Node | None = node
    while inner is not None:
        if found := inner.child_by_field_name("parameters") or inner.child_by_field_name("parameter"):
            return found
        if inner.type == "reference_declarator":
            inner = inner.named_children[0]
        else:
            inner = inner.child_by_field_name("declarator")
    return None


def name_of(node: Node) -> str:
    """The name that a definition gives. Empty for any other node."""
    if node.type in _BINDINGS:
        return text_of(node.child_by_field_name(_BINDINGS[node.type][0])).replace(".prototype.", ".")
    if node.child_by_field_name("declarator"):
        return declared_name(node)
    name = _plain_name(node.child_by_field_name("type" if node.type == "impl_item" else "name"))
    if receiver := node.child_by_field_name("receiver"):
        owner = next((part for part in walk(receiver) if part.type == "type_identifier"), None)
        return f"{text_of(owner)}.{name}"
    return name


def _plain_name(node: Node | None) -> str:
    """A name without type arguments, and with dots for `::`."""
    if node is None:
        return ""
    if node.type == "qualified_identifier":
        parts = (_plain_name(node.child_by_field_name(part)) for part in ("scope", "name"))
        return ".".join(filter(None, parts))
    if node.type in ("template_type", "template_function", "generic_type"):
        return _plain_name(node.named_children[0])
    if node.type == "reference_type":
        return _plain_name(node.child_by_field_name("type"))
    return squeeze(text_of(node)).replace("::", ".")


def _split_head(node: Node) -> tuple[list[Node], int]:
    """The decorators with which a node begins, and where the rest starts."""
    leading: list[Node] = []
    for child in node.children:
        for part in child.children if child.type == "modifiers" else [child]:
            if part.type not in DECORATORS and not is_comment(part):
                return leading, part.start_byte
            leading.append(part)
    return leading, node.start_byte
