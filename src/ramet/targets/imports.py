"""Adding imports to a file."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from ramet.targets.languages import PYTHON, Language
from ramet.targets.source import Source
from ramet.targets.syntax import is_comment, is_docstring, known_language, parse, squeeze, text_of, walk


def imports_in(node: Node, language: Language, used: set[str] | None = None) -> Iterator[str]:
    """An import node as one statement for each thing imported. Python's can be kept to the names `used`."""
    if language.name == "go":
        yield from (f"import {text_of(spec)}" for spec in walk(node) if spec.type == "import_spec")
    elif language is PYTHON and (names := node.children_by_field_name("name")):
        module = text_of(node.child_by_field_name("module_name")) or "__future__"
        head = "import" if node.type == "import_statement" else f"from {module} import"
        for name in names:
            bound = text_of(name.child_by_field_name("alias") or name).partition(".")[0]
            if used is None or bound in used:
                yield f"{head} {squeeze(text_of(name))}"
    elif node.type == "import_statement":
        yield from _script_imports(node)
    else:
        yield squeeze(text_of(node))


def add_imports(source: Source, statements: Iterable[str]) -> Source:
    """Put the statements that the file lacks after its leading imports."""
    language, root = known_language(source), _top_level(parse(source))
    present = {
        _canonical(statement)
        for node in root
        if node.type in language.imports
        for statement in imports_in(node, language)
    }
    block = "\n".join(dict.fromkeys(new for new in statements if _canonical(new) not in present))
    if not block:
        return source
    last = _end_of_header(root, language)
    if last is None:
        gap = "\n\n\n" if language is PYTHON and root[0].type.endswith("definition") else "\n\n"
        return source.patched((0, 0, block + gap))
    end = source.data.find(b"\n", last.end_byte - 1) + 1
    gap = "" if last.type in language.imports else "\n"
    return source.patched((end, end, f"{gap}{block}\n"))


def _script_imports(node: Node) -> Iterator[str]:
    # Importing one name twice is an error in JavaScript, so a list is taken apart.
    names = [part for part in walk(node) if part.type == "import_specifier"]
    clause = next((part for part in node.named_children if part.type == "import_clause"), None)
    if clause is None or not names:
        yield squeeze(text_of(node))
        return
    head = "import type" if node.children[1].type == "type" else "import"
    tail = f"from {text_of(node.child_by_field_name('source'))};"
    yield from (f"{head} {text_of(part)} {tail}" for part in clause.children if part.type == "identifier")
    yield from (f"{head} {{ {squeeze(text_of(name))} }} {tail}" for name in names)


def _canonical(statement: str) -> str:
    return statement.replace("'", '"').replace(" ", "").rstrip(";")


def _top_level(root: Node) -> list[Node]:
    """The file's statements, looking through an include guard."""
    code = [node for node in root.named_children if not is_comment(node)]
    if len(code) == 1 and code[0].type == "preproc_ifdef":
        return code[0].named_children[1:]
    return root.named_children


def _end_of_header(nodes: list[Node], language: Language) -> Node | None:
    """The node that new imports follow."""
    last = None
    for node in nodes:
        if node.type in language.imports + language.preamble or is_docstring(node):
            last = node
        elif node.type == "preproc_def":
            # A feature macro must come before every include.
            last = last if last is not None and last.type in language.imports else node
        elif not is_comment(node):
            break
        elif (last is None or is_comment(last)) and _heads_the_file(node):
            last = node
    return last


def _heads_the_file(comment: Node) -> bool:
    """Whether a comment at the top is about the file, and not about the definition under it."""
    text, following = text_of(comment), comment.next_sibling
    if text.startswith(("#!", "//!")) or "coding" in text:
        return True
    end_row = comment.start_point[0] + text.rstrip().count("\n")
    return following is None or following.start_point[0] > end_row + 1
