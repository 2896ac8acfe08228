"""Variations of a string."""

from __future__ import annotations

import re
from collections.abc import Sequence
from random import Random

from .patterns import sample

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[ \t]+|\r\n|.", re.DOTALL)
_FRACTION_OR_LAST_DIGIT = re.compile(r"(\d[.,])\d+|\d(?!\d)")
_SPACES = [" ", " ", "  ", "    ", "\t", "\t", "\n", "\n", "\n\n", "\r\n", "\r", "\xa0", "\x0c", "\x0b", "\x1c", "\x85"]
_SPACES += ["\u2028", "\u3000"]
_LETTERS = ["\xe9", "\xc9", "\xdf", "\u0130", "\u0131", "\u017f", "\u212a", "\u03a3", "\u4e2d", "e\u0301", "\ufb01"]
_LETTERS += ["\U0001f600", "\u0416", "a", "A", "z", "Z", "_"]
_DIGITS = ["0", "0", "00", "1", "9", "10", "11", "99", "100", "256", "1000", "\u0663", "\uff11", "\xb2"]
_DIGITS += ["12345678901234567890"]
_MARKS = [*"\\\\\"\"''`.,;:-_+*/#%&<>()[]{}|!?=~^$@", "\x00", "\x7f", "\x1b", "\ufeff", "\u200b", "\u2019"]
_LONGEST = 6000
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_SPELLINGS = ["-{}", "-{}", "+{}", " {}", "{} ", "0{}", "{}.", "{}.0", ".{}", "{}e2", "{}_000", "{},000", "0x{}", "{}%"]
_ARABIC_DIGITS = str.maketrans("0123456789", "".join(map(chr, range(0x660, 0x66A))))


class TextVariations:
    def __init__(self, random: Random, words: Sequence[str], sizes: Sequence[int]) -> None:
        """`words` and `sizes` are the strings and numbers that stand in the changed code."""
        self._random = random
        self._words = words
        self._sizes = [size for size in sizes if 2 < size <= _LONGEST]
        weighted = [
            (self._replace_with_kin, 7),
            (self._insert, 6),
            (self._change_digits, 6),
            (self._delete, 3),
            (self._repeat, 3),
            (self._pad, 3),
            (self._use_word, 6 if words else 0),
            (self._splice, 4),
            (self._move, 2),
            (self._change_case, 2),
            (self._replace_everywhere, 2),
            (self._change_lines, 3),
            (self._cut, 2),
            (self._lengthen, 0.6),
            (self._tiny, 0.6),
        ]
        self._changes = [change for change, _ in weighted]
        self._weights = [weight for _, weight in weighted]
        self._other = ""

    def vary(self, text: str, other: str) -> str:
        """`other` is another string that the same parameter has had."""
        self._other = other
        if _NUMBER.fullmatch(text) and self._random.random() < 0.5:
            return self._other_spelling(text)
        if len(text) > 300 and self._random.random() < 0.8:
            text = self._excerpt(text)
        change = self._random.choices(self._changes, self._weights)[0]
        return "".join(change(_TOKEN.findall(text) or [""]))

    def _other_spelling(self, number: str) -> str:
        """A number as `int` or `float` may read it too, and a hand-written check may not."""
        digits = self._random.choice(
            [number.lstrip("+-"), str(self._random.randrange(10 ** self._random.randint(1, 20)))]
        )
        spelt = self._random.choice(_SPELLINGS).format(digits)
        return self._random.choice(
            [spelt] * 6 + [digits.translate(_ARABIC_DIGITS), self._random.choice(["nan", "inf"])]
        )

    def _excerpt(self, text: str) -> str:
        """A few lines, on which a call is cheaper, and a change is more likely to meet what it is near."""
        lines = text.splitlines(keepends=True)
        if len(lines) == 1:
            lines = _TOKEN.findall(text)
        count = self._random.choice([1, 2, 4, 8, 16, 32])
        start = self._random.choice([0, self._random.randrange(len(lines))])
        return "".join(lines[start : start + count])

    def _span(self, tokens: list[str]) -> tuple[int, int]:
        start = self._random.randrange(len(tokens))
        return start, start + self._random.choice([1, 1, 1, 2, 2, 3, 4, 6, 10])

    def _kin(self, token: str) -> str:
        """A token of the same kind, which a shortcut may take for the original."""
        choice = self._random.choice
        if token.isspace():
            return choice([choice(_SPACES), choice(_SPACES), token + choice(_SPACES), ""])
        if token.isdecimal() and len(token) < 30:
            near = str(max(0, choice([int(token), *self._sizes]) + choice([-1, 0, 1])))
            drawn = "".join(self._random.choices("0123456789", k=choice([len(token), len(token), 1, 3, 6, 9])))
            fixed = [choice(_DIGITS), choice(_DIGITS), "0" + token, token + "0", near, "-" + token]
            return choice([*fixed, drawn, drawn, f"{token}.{drawn}"])
        if token.isalpha():
            cut = self._random.randint(0, len(token))
            mixed = token[:cut] + choice(_LETTERS) + token[cut + choice([0, 1]) :]
            return choice([mixed, mixed, token.upper(), token.swapcase(), token.title(), token[:cut], choice(_LETTERS)])
        return choice([choice(_MARKS), token * 2, token * 3, "\\" + token, f" {token}", f"{token} "])

    def _replace_with_kin(self, tokens: list[str]) -> list[str]:
        position = self._random.randrange(len(tokens))
        tokens[position] = self._kin(tokens[position])
        return tokens

    def _replace_everywhere(self, tokens: list[str]) -> list[str]:
        old = self._random.choice(tokens)
        new = self._kin(old)
        if "\n" in tokens and self._random.random() < 0.4:
            old = "\n"
            new = self._random.choice(["\r\n", "\r\n", "\r", " \n", "\n "])
        return [new if token == old else token for token in tokens]

    def _change_digits(self, tokens: list[str]) -> list[str]:
        """Other numbers in the same format. Callers' examples tend to be round, which hides errors of rounding."""

        def drawn(match: re.Match[str]) -> str:
            if match[1]:
                return match[1] + "".join(self._random.choices("0123456789", k=self._random.randint(1, 7)))
            return self._random.choice([match[0], self._random.choice("0123456789")])

        text = "".join(tokens)
        changed = _FRACTION_OR_LAST_DIGIT.sub(drawn, text)
        return [changed] if changed != text else self._replace_with_kin(tokens)

    def _anything(self, tokens: list[str]) -> str:
        return self._random.choice(self._random.choice([_SPACES, _LETTERS, _DIGITS, _MARKS, _MARKS, tokens, tokens]))

    def _insert(self, tokens: list[str]) -> list[str]:
        addition = self._anything(tokens)
        if self._random.random() < 0.3:
            tokens = list("".join(tokens))
        tokens.insert(self._random.randint(0, len(tokens)), addition)
        return tokens

    def _pad(self, tokens: list[str]) -> list[str]:
        addition = self._random.choice([self._random.choice(_SPACES), self._anything(tokens)])
        return self._random.choice(
            [[addition, *tokens], [*tokens, addition], [*tokens, addition], [addition, *tokens, addition]]
        )

    def _delete(self, tokens: list[str]) -> list[str]:
        start, end = self._span(tokens)
        return tokens[:start] + tokens[end:]

    def _repeat(self, tokens: list[str]) -> list[str]:
        start, end = self._span(tokens)
        return tokens[:end] + tokens[start:end] * self._random.choice([1, 1, 1, 2, 3, 8]) + tokens[end:]

    def _move(self, tokens: list[str]) -> list[str]:
        start, end = self._span(tokens)
        rest = self._random.choice([tokens[:start] + tokens[end:], tokens])
        position = self._random.randint(0, len(rest))
        return rest[:position] + tokens[start:end] + rest[position:]

    def _use_word(self, tokens: list[str]) -> list[str]:
        word = self._random.choice(self._words)
        if self._random.random() < 0.7:
            word = sample(word, self._random) if re.search(r"[\\\[|+*?]", word) else word
        if self._random.random() < 0.15:
            word = word.swapcase()
        start = self._random.choice([0, len(tokens), *[self._random.randint(0, len(tokens))] * 4])
        end = self._random.choice([start, start, start + 1, start + 1, len(tokens)])
        gap = self._random.choice(["", "", "", " ", "\n"])
        return [*tokens[:start], gap if start else "", word, gap, *tokens[end:]]

    def _splice(self, tokens: list[str]) -> list[str]:
        other = _TOKEN.findall(self._other[:2000]) or [""]
        start, end = self._span(other)
        position = self._random.randint(0, len(tokens))
        gap = self._random.choice(["", " ", "\n", ","])
        return self._random.choice(
            [
                tokens[:position] + other[start:end] + tokens[position:],
                tokens[:position] + other[start:end] + tokens[position + 1 :],
                tokens[:position] + other[start : start + 60],
                [*tokens, gap, *other[:100]],
            ]
        )

    def _change_case(self, tokens: list[str]) -> list[str]:
        change = self._random.choice([str.upper, str.lower, str.swapcase, str.title])
        start, end = self._random.choice([(0, len(tokens)), self._span(tokens)])
        return [*tokens[:start], *map(change, tokens[start:end]), *tokens[end:]]

    def _change_lines(self, tokens: list[str]) -> list[str]:
        lines = "".join(tokens).split("\n")
        if len(lines) == 1:
            return self._replace_with_kin(tokens)
        position = self._random.randrange(len(lines))
        line = lines.pop(position)
        space = self._random.choice([" ", "  ", "   ", "    ", "\t"])
        other = self._random.choice(self._other.split("\n"))
        options = [[], [line, line], [space + line], [line + space], [line.strip()], ["", line], [space, line]]
        options += [[other, line], [line, self._random.choice(lines)], [line + line[-1:]]]
        if self._random.random() < 0.15:
            position = self._random.randint(0, len(lines))
        lines[position:position] = self._random.choice(options)
        return ["\n".join(lines)]

    def _cut(self, tokens: list[str]) -> list[str]:
        text = "".join(tokens)
        position = self._random.randint(0, len(text))
        return [self._random.choice([text[:position], text[:position], text[position:], text[:-1], text[1:]])]

    def _lengthen(self, tokens: list[str]) -> list[str]:
        size = self._random.choice([40, 70, 130, 300, 1100, *self._sizes, *self._sizes]) + self._random.randint(-1, 1)
        start, end = self._random.choice([(0, len(tokens)), self._span(tokens)])
        unit = "".join(tokens[start:end]) or "a"
        count = self._random.choice([size // len(unit) + 1, min(size, _LONGEST // len(unit) + 1)])
        if self._random.random() < 0.3:
            return [("".join(tokens) + unit * size)[:size]]
        return [*tokens[:start], unit * count, *tokens[end:]]

    def _tiny(self, tokens: list[str]) -> list[str]:
        return [self._random.choice(["", "", self._anything(tokens)])]
