import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramet.targets.source import EditError, Source
from ramet.targets.splice import splice_named

CASES = {
    "a Python method, with imports, helpers and an example": (
        "a.py",
        "K.m",
        '"""Doc."""\n\nimport os\n\n\n# About K.\nclass K:\n\t@traced(1)\n\tdef m(self, x):\n\t\treturn x\n',
        "import os, sys\nfrom functools import cache, reduce\n\nLIMIT = 3\n\n"
        "def _clip(x):\n    return min(x, LIMIT)\n\ndef _own(self):\n    return os.sep\n\n"
        '@cache\ndef m(self, x):\n    if x:\n        return """a\n  b"""\n'
        "    return _clip(x), self._own()\n\n"
        "x = 5\nprint(m(None, x))",
        '"""Doc."""\n\nimport os\nfrom functools import cache\n\n\nLIMIT = 3\n\n\n'
        "def _clip(x):\n\treturn min(x, LIMIT)\n\n\n# About K.\nclass K:\n"
        "\tdef _own(self):\n\t\treturn os.sep\n\n\t@traced(1)\n\t@cache\n\tdef m(self, x):\n"
        '\t\tif x:\n\t\t\treturn """a\n  b"""\n\t\treturn _clip(x), self._own()\n',
    ),
    "a Python method given inside its class": (
        "a.py",
        "m",
        "class K:\n    @lru_cache(1)\n    def m(self):\n        return 1\n\n    def n(self):\n        return 2\n",
        "class K:\n  @lru_cache(9)\n  def m(self):\n    return self.n()\n  def n(self):\n    return 2",
        "class K:\n    @lru_cache(9)\n    def m(self):\n        return self.n()\n\n"
        "    def n(self):\n        return 2\n",
    ),
    "a Python method given indented": (
        "a.py",
        "m",
        "#!/bin/python\nclass K:\n    def m(self):\n        return 1\n",
        "import math\n    def m(self):\n        return math.pi",
        "#!/bin/python\n\nimport math\nclass K:\n    def m(self):\n        return math.pi\n",
    ),
    "a bare JavaScript method": (
        "a.js",
        "K.m",
        "import { a } from './a';\n\nexport class K {\n  m(x) {\n    return x;\n  }\n}\n",
        'import { a, b } from "./a";\nm(x) {\n  return this.h(`1\n2`);\n}\nh(y) {\n  return b(y);\n}',
        "import { a } from './a';\nimport { b } from \"./a\";\n\nexport class K {\n"
        "  h(y) {\n    return b(y);\n  }\n\n  m(x) {\n    return this.h(`1\n2`);\n  }\n}\n",
    ),
    "an exported arrow function": (
        "a.ts",
        "f",
        "/** Doc. */\nexport const f = (x: number) => x;\n",
        "const TWO = 2;\nconst f = (x: number) => x * TWO;",
        "const TWO = 2;\n\n/** Doc. */\nexport const f = (x: number) => x * TWO;\n",
    ),
    "a decorated TypeScript method": (
        "a.ts",
        "m",
        "class K {\n  @log\n  m(): number {\n    return 1;\n  }\n}\n",
        "@log\nm(): number {\n  return 2;\n}",
        "class K {\n  @log\n  m(): number {\n    return 2;\n  }\n}\n",
    ),
    "a Go method": (
        "a.go",
        "S.Sort",
        'package p\n\nimport (\n\t"fmt"\n)\n\n// Sort sorts.\nfunc (s S) Sort() {\n\tfmt.Print(s)\n}\n',
        'package p\nimport (\n"fmt"\n"sort"\n)\nfunc (s S) Sort() {\n    run(s)\n}\n'
        "func run(s S) {\n    sort.Ints(s)\n}",
        'package p\n\nimport (\n\t"fmt"\n)\nimport "sort"\n\nfunc run(s S) {\n\tsort.Ints(s)\n}\n\n'
        "// Sort sorts.\nfunc (s S) Sort() {\n\trun(s)\n}\n",
    ),
    "a Rust method": (
        "a.rs",
        "S::n",
        "//! Doc.\n\n/// S.\nimpl S {\n    #[must_use]\n    fn n(&self) -> u8 {\n        1\n    }\n}\n",
        "use std::cmp::max;\n#[inline]\nfn two() -> u8 { 2 }\n#[inline]\nfn n(&self) -> u8 {\n    max(1, two())\n}",
        "//! Doc.\n\nuse std::cmp::max;\n\n#[inline]\nfn two() -> u8 { 2 }\n\n"
        "/// S.\nimpl S {\n    #[must_use]\n"
        "    #[inline]\n    fn n(&self) -> u8 {\n        max(1, two())\n    }\n}\n",
    ),
    "a C function inside an include guard": (
        "a.h",
        "f",
        "#ifndef A_H\n#define A_H\n#include <stdio.h>\n\nint f(char *s) { return 0; }\n#endif\n",
        "#include <stdio.h>\n#include <string.h>\n#define K 2\nstruct p { int a; };\n"
        "int f(char *s) { struct p v; return strlen(s) * K; }",
        "#ifndef A_H\n#define A_H\n#include <stdio.h>\n#include <string.h>\n\n"
        "#define K 2\n\nstruct p { int a; };\n\n"
        "int f(char *s) { struct p v; return strlen(s) * K; }\n#endif\n",
    ),
    "a C++ template": (
        "a.cpp",
        "n::f",
        "namespace n {\ntemplate <class T>\nT f(T x) { return x; }\n}\n",
        "static int h() { return 1; }\ntemplate <class U>\nU f(U x) { return x + h(); }",
        "namespace n {\nstatic int h() { return 1; }\n\ntemplate <class U>\nU f(U x) { return x + h(); }\n}\n",
    ),
    "one of two Java overloads": (
        "A.java",
        "m",
        "package p;\n\nclass A {\n  int m() { return 0; }\n  @Override\n  public int m(int a) { return a; }\n}\n",
        "import java.util.List;\npublic int m(int a) { return h(); }\nprivate int h() { return 1; }",
        "package p;\n\nimport java.util.List;\n\nclass A {\n  int m() { return 0; }\n"
        "  private int h() { return 1; }\n\n  @Override\n  public int m(int a) { return h(); }\n}\n",
    ),
    "a Java constructor": (
        "A.java",
        "A.A",
        "class A {\n  A(int a) { x = a; }\n}\n",
        "A(int a) { x = -a; }",
        "class A {\n  A(int a) { x = -a; }\n}\n",
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("case", CASES)
def test_splices(case, newline):
    path, name, before, code, after = CASES[case]
    result = splice_named(Source(path, before.replace("\n", newline)), name, code)
    assert result.text == after.replace("\n", newline)


@pytest.mark.parametrize(
    ("head", "encoding", "mark"),
    [("# coding: cp1252\n", "cp1252", b""), ("", "utf-8", codecs.BOM_UTF8), ("", "utf-16-be", codecs.BOM_UTF16_BE)],
)
def test_keeps_the_encoding_and_mixed_line_endings(head, encoding, mark):
    before = f"{head}A = '€'\r\ndef f():\n    return 1\n"
    source = Source.decode("a.py", mark + before.encode(encoding))
    result = splice_named(source, "f", "def f():\n    return 'é'")
    assert result.encode() == mark + before.replace("return 1", "return 'é'").encode(encoding)


def test_refuses_a_character_that_the_encoding_lacks():
    source = Source.decode("a.c", b"/* caf\xe9 */\nint f() { return 1; }\n")
    with pytest.raises(EditError, match="latin-1, which cannot hold"):
        splice_named(source, "f", "int f() { return '→'; }").encode()


@given(st.binary(), st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE]))
def test_any_text_file_is_written_back_as_it_was(content, mark):
    source = Source.decode("a.py", mark + content)
    assert b"\0" in content if source is None else source.encode() == mark + content


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def f(:\n    pass", "does not parse: line 1"),
        ("def f():\n    break", "does not parse"),
        ("def other():\n    pass", "does not define `f`"),
        ("def g():\n    return 3\ndef f():\n    return g()", "also redefines `g`"),
    ],
)
def test_says_why_code_cannot_be_spliced(code, reason):
    with pytest.raises(EditError, match=reason):
        splice_named(Source("a.py", "def f():\n    return 1\ndef g():\n    return 2\n"), "f", code)


def test_overloads_need_a_matching_signature():
    source = Source("a.cpp", "int f(int a) { return 1; }\nint f(char a) { return 2; }\n")
    with pytest.raises(EditError, match="lines 1, 2"):
        splice_named(source, "f", "int f(long a) { return 3; }")
