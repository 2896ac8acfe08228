import pytest

from ramet.targets.functions import find_functions, function_at, functions_named
from ramet.targets.names import undefined_names
from ramet.targets.source import EditError, Source
from ramet.targets.syntax import syntax_error

PYTHON = '''\
def top(a, b=1):  # why
    def inner():
        return "é"
    return inner

class Outer:
    class Inner:
        @staticmethod
        async def top(
            x: int,
        ) -> int:
            text = """
kept"""
            return x
'''

FILES = {
    "a.py": (
        PYTHON,
        {"top": "def top(a, b=1)", "top.inner": "def inner()", "Outer.Inner.top": "async def top( x: int, ) -> int"},
    ),
    "a.js": (
        "export function f(a) {}\nconst g = (b) => b;\nclass K { static m(c) {} n = () => 1; }\n"
        "K.prototype.p = function (d) {};\n[1].map(x => x);\n",
        {
            "f": "function f(a)",
            "g": "const g = (b) =>",
            "K.m": "static m(c)",
            "K.n": "n = () =>",
            "K.p": "K.prototype.p = function (d)",
        },
    ),
    "a.ts": (
        "function f(a: string): void;\nfunction f(a: any): void {}\n"
        "namespace N { export class K<T> {\n@log\nprivate m(c: T): T { return c; } } }\n",
        {"f": "function f(a: any): void", "N.K.m": "private m(c: T): T"},
    ),
    "a.tsx": ("const View = (p: P) => <b>{p.x}</b>;\n", {"View": "const View = (p: P) =>"}),
    "a.go": (
        "package p\nfunc F(a int) int { return a }\nfunc (s *Stack[T]) Push(v T) {}\n",
        {"F": "func F(a int) int", "Stack.Push": "func (s *Stack[T]) Push(v T)"},
    ),
    "a.rs": (
        "mod m { impl<T> Show for Stack<T> { #[inline]\n pub fn show(&self) -> u8 { 1 } } }\n"
        "trait T { fn no_body(); }\n",
        {"m.Stack.show": "pub fn show(&self) -> u8"},
    ),
    "a.c": (
        "int declared(void);\nstatic char **f(int a) { return 0; }\nint (*g(void))(int) { return 0; }\n",
        {"f": "static char **f(int a)", "g": "int (*g(void))(int)"},
    ),
    "a.cpp": (
        "namespace n { struct K { K() = default; int &m() const { return x; } ~K() {} };\n"
        "template <class T> T V<T>::at(int i) { return 0; } }\n",
        {"n.K.m": "int &m() const", "n.K.~K": "~K()", "n.V.at": "T V<T>::at(int i)"},
    ),
    "A.java": (
        "class A { A() {} @Override public int m(int a) { return a; } interface I { void n(); } }\n",
        {"A.A": "A()", "A.m": "public int m(int a)"},
    ),
}


@pytest.mark.parametrize("path", FILES)
def test_finds_names_and_signatures(path):
    text, expected = FILES[path]
    source = Source(path, text)
    assert syntax_error(source) is None
    assert {function.name: function.signature for function in find_functions(source)} == expected


@pytest.mark.parametrize("path", FILES)
def test_notices_broken_syntax(path):
    source = Source(path, FILES[path][0])
    assert syntax_error(source.with_text(source.text + "f((1;\n"), before=source).startswith("line ")


def test_ranges_count_bytes_and_lines_include_decorators():
    source = Source("a.py", PYTHON)
    _, inner, method = functions = find_functions(source)
    assert source.data[method.start : method.end].decode() == PYTHON[PYTHON.index("async") : -1]
    assert (method.indent, method.nested, inner.nested) == (" " * 8, False, True)
    assert [function_at(functions, line) for line in (3, 5, 8, 14)] == [inner, None, method, method]
    assert method.code(source).endswith(') -> int:\n    text = """\nkept"""\n    return x')


def test_a_name_may_be_shortened_while_it_is_unambiguous():
    source = Source("a.py", PYTHON + "class Other:\n    def inner(self): ...\n")
    assert [function.name for function in functions_named(source, "top")] == ["top"]
    assert [function.name for function in functions_named(source, "Inner::top")] == ["Outer.Inner.top"]
    with pytest.raises(EditError, match=r"any of Other\.inner, top\.inner"):
        functions_named(source, "inner")
    with pytest.raises(EditError, match="Did you mean `top`"):
        functions_named(source, "tops")


def test_an_unknown_language_has_no_functions_and_no_errors():
    source = Source("notes.txt", "def f(:")
    assert (find_functions(source), syntax_error(source)) == ([], None)
    with pytest.raises(EditError, match="cannot find functions"):
        functions_named(source, "f")


@pytest.mark.parametrize("text", ["def f():\n    a = 1\n      b = 2\n", "return 1\n"])
def test_python_is_held_to_its_own_compiler(text):
    assert syntax_error(Source("a.py", text))


def test_a_macro_that_the_grammar_never_could_read_is_forgiven():
    before = Source("a.c", "int f(void) { EACH(int, x in y) return 1; }\n")
    assert syntax_error(before)
    assert syntax_error(before.with_text(before.text + "int g(void) { return 2; }\n"), before) is None


def test_undefined_names():
    text = "import os\nA = 1\ndef f(x):\n    global B\n    B = [y for y in x if gone(y)]\n    return A, os, len(B), z\n"
    assert undefined_names(Source("a.py", text)) == {"gone", "z"}
