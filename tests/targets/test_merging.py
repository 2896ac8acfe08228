"""Edits that git calls a conflict are merged if they lie in different definitions."""

import pytest

from ramet.targets.merging import merge_definitions

HEADER = "#!/usr/bin/env python\n# Licence.\n"
SUM = "int sum(int a) {\n  return a;\n}\n"
F = "def f():\n    return 1\n"
CLASS = "class A:\n    '''Doc.'''\n    def f(self):\n        return 1\n"


def merge(path, *texts):
    merged = merge_definitions(path, *(text.encode() for text in texts), lambda *_: None)
    return merged and merged.decode()


@pytest.mark.parametrize(
    ("path", "start", "one", "other", "end"),
    [
        ("a.py", F, "\ndef g(): pass\n", "\n# Why.\n@cache\ndef h(): pass\n", ""),
        ("a.py", "import a\n", "import b\n", "LIMIT = 3\n", F),
        ("a.py", HEADER, "import b\n", "import c\n", "import a\n"),
        ("a.py", "", "'Doc.'\n", "import c\n", "import a\n"),
        ("a.py", CLASS, "    def g(self): pass\n", "    limit = 3\n", "x = A()\n"),
        ("a.py", F.replace("\n", "\r\n"), "def g(): pass\r\n", "def h(): pass\r\n", ""),
        ("a.js", "class A {\n  f() {}\n", "  g() {}\n", "  h() {}\n", "}\n"),
        ("a.ts", "export function f() {}\n", "export const g = () => 1;\n", "const limit = 3;\n", ""),
        ("a.c", "#include <a.h>\n", "static int g(void) { return 1; }\n", "static int table[3];\n", "int f();\n"),
        ("a.cpp", "namespace n {\n", "int g() { return 1; }\n", "int h() { return 2; }\n", "}\n"),
        ("a.rs", "impl A {\n    fn f() {}\n", "    #[inline]\n    fn g() {}\n", "    fn h() {}\n", "}\n"),
        ("a.go", "package a\n", "func (a A) g() {}\n", "var limit = 3\n", "func f() {}\n"),
        ("A.java", "class A {\n", "  int g() { return 1; }\n", "  static int limit = 3;\n", "}\n"),
    ],
)
def test_two_definitions_that_are_added_at_one_place_both_stay(path, start, one, other, end):
    assert merge(path, start + end, start + one + end, start + other + end) == start + one + other + end


@pytest.mark.parametrize(
    ("base", "one", "other", "expected"),
    [
        ("a = 1\nb = 1\n", "a = 2\nb = 1\n", "a = 1\nb = 2\n", "a = 2\nb = 2\n"),
        ("a = 1\nb = 1\n", "b = 1\n", "a = 1\nb = 2\n", "b = 2\n"),
        (F, "a = 1\nb = a\n" + F, "a = 1\nc = a\n" + F, "a = 1\nb = a\nc = a\n" + F),
        (F, "import a\n" + F, "from __future__ import annotations\n" + F, None),
        ("from m import a\n", "from m import a, b\n", "from m import a, c\n", None),
    ],
)
def test_edits_to_neighbours_and_shared_additions_merge(base, one, other, expected):
    merged = merge("a.py", base, one, other)
    compile(merged, "a.py", "exec")
    assert merged == expected or (not expected and set(merged.splitlines()) == set((one + other).splitlines()))


def test_edits_within_one_definition_are_left_to_the_merge_by_lines():
    texts = (F, F.replace("1", "2") + "a = 1\n", F.replace("1", "3") + "b = 1\n")
    merged = merge_definitions("a.py", *(text.encode() for text in texts), lambda *sides: b"".join(sides[1:]))
    assert merged.decode() == F.replace("1", "2") + F.replace("1", "3") + "a = 1\nb = 1\n"


@pytest.mark.parametrize(
    ("path", "base", "one", "other"),
    [
        ("a.py", F, F.replace("1", "2"), F.replace("1", "3")),
        ("a.py", F + "a = 1\n", "a = 1\n", F.replace("1", "3") + "a = 1\n"),
        ("a.py", F, F + "def g(): return 1\n", F + "def g(): return 2\n"),
        ("a.py", F, "def g(): return 1\n" + F, F + "def g(): return 1\n"),
        ("a.py", F + "run(1)\n", F + "run(2)\n", F + "run(3)\n"),
        ("a.py", F + "run(1)\n", F, F + "run(3)\n"),
        ("a.py", F, F + "rules.append(1)\n", F + "rules.append(2)\n"),
        ("a.py", F, F + "a = 1", F + "b = 1"),
        ("a.py", F, F + "def g(:\n", F + "def h(): pass\n"),
        ("a.js", "import {a} from 'm';\n", "import {a, b} from 'm';\n", "import {a, c} from 'm';\n"),
        ("a.py", "from m import a, b\n", "from n import a\nfrom m import b\n", "from m import a, b, c\n"),
        ("a.py", "import json\n", "import ujson as json\n", "import orjson as json\n"),
        ("a.py", F + "warm()\n", F + "a = warm()\n", F + "b = warm()\n"),
        ("a.py", F, "cache = {}\n" + F, "import a\ncache = {}\n" + F),
        ("a.py", CLASS, CLASS + "    size: int\n", CLASS + "    hash: int\n"),
        ("a.c", "#include <a.h>\n", "#define NDEBUG\n#include <a.h>\n", "#include <assert.h>\n#include <a.h>\n"),
        ("a.cpp", SUM, SUM.replace("int", "long") + "int g();\n" + SUM, SUM.replace("return a", "return 1")),
        ("a.sh", "a=1\nb=1\n", "a=2\nb=1\n", "a=1\nb=2\n"),
    ],
)
def test_what_would_need_new_code_is_a_conflict_in_either_order(path, base, one, other):
    assert merge(path, base, one, other) is None
    assert merge(path, base, other, one) is None


def test_a_function_that_both_sides_add_is_shared_although_its_last_line_empties_a_variable():
    reset = "def reset(self):\n    self.cache = None\n"
    assert merge("a.py", F, F + reset, "import a\n" + F + reset) == "import a\n" + F + reset
