"""A shell script as the list of the programs that it would call."""

import re
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from vibe_racer.guard.policy import Denied

UNKNOWN = "\ue000"
"""Stands in a word for a part whose value is known only when the script runs."""
# To the shell, the `$` in `sed s/p$//` is plain text. The grammar trips over it, so it gets a stand-in.
_PLAIN_DOLLAR = re.compile(r"(?<![$\\{])\$(?=[/,:.%+=~^])")
_DOLLAR = "\ue001"
_MAX_NODES = 50_000
_MAX_WORD = 100_000


@dataclass
class Call:
    words: list[str]
    assigned: dict[str, str] = field(default_factory=dict)
    stdin: str | None = None
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace").replace(_DOLLAR, "$")


class _Reader:
    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.calls: list[Call] = []
        self.effort = 0

    def visit(self, node: Node) -> None:
        self.effort += 1
        if self.effort > _MAX_NODES:
            raise Denied("This command is too intricate to check. Split it into smaller ones.")
        if node.type == "command":
            self._command(node)
        elif node.type == "variable_assignment":
            self.variables.update([self._assignment(node)])
        elif node.type == "for_statement":
            self._loop(node)
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            self.visit(body)
            owner = self.calls[-1] if self.calls else self._new_call()
            for child in node.named_children:
                if child != body:
                    self._redirect(child, owner)
        elif node.type.endswith("_redirect"):
            self._redirect(node, self._new_call())
        else:
            for child in node.named_children:
                self.visit(child)

    def _new_call(self) -> Call:
        self.calls.append(Call([]))
        return self.calls[-1]

    def _assignment(self, node: Node) -> tuple[str, str]:
        value = node.child_by_field_name("value")
        name = _text(node.named_children[0])
        known = self.variables.get(name, UNKNOWN) if node.children[1].type == "+=" else ""
        return name, known + (self._word(value) if value else "")

    def _loop(self, node: Node) -> None:
        values = [word for child in node.children_by_field_name("value") for word in self._words(child)]
        for value in values if 0 < len(values) <= 40 else [UNKNOWN]:
            self.variables[_text(node.named_children[0])] = value
            self.visit(node.named_children[-1])

    def _command(self, node: Node) -> None:
        call = Call([])
        for child in node.named_children:
            if child.type == "variable_assignment":
                call.assigned.update([self._assignment(child)])
            elif child.type.endswith("_redirect"):
                self._redirect(child, call)
            elif child.type == "subshell":
                self.visit(child)
            else:
                call.words += self._words(child)
        if call.words[:1] == ["read"]:
            self.variables.update(dict.fromkeys(call.words[1:], UNKNOWN))
        self.calls.append(call)

    def _redirect(self, node: Node, call: Call) -> None:
        if node.type == "file_redirect":
            words = [
                word for child in node.children_by_field_name("destination") for word in self._words(child)
            ]
            operator = next(child.type for child in node.children if not child.is_named)
            if words and not (operator.endswith("&") and re.fullmatch(r"\d+|-", words[0])):
                (call.writes if ">" in operator else call.reads).append(words[0])
            call.words += words[1:]  # the grammar gives the redirection the arguments that follow it
        elif node.type == "herestring_redirect":
            call.stdin = self._word(node.named_children[-1])
        elif node.type == "heredoc_redirect":
            arguments = node.children_by_field_name("argument")
            for child in node.named_children:
                if child in arguments:
                    call.words += self._words(child)
                elif child.type == "heredoc_body":
                    call.stdin = _text(child)
                    self.visit(child)
                else:
                    self._redirect(child, call)
        else:
            self.visit(node)

    def _words(self, node: Node) -> list[str]:
        """What a node becomes after word splitting and one level of {a,b}."""
        word = self._word(node)
        source = _text(node)
        if re.fullmatch(r"\$\{?\w+\}?", source):
            return word.split()
        braces = re.fullmatch(r"([^{}]*)\{([^{},]*,[^{}]*)\}(.*)", word[:2000])
        if braces and not re.search("['\"]", source):
            return [braces[1] + choice + braces[3] for choice in braces[2].split(",")]
        return [word]

    def _word(self, node: Node) -> str:
        self.effort += 1
        text = _text(node)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string":
            return text[2:-1].encode().decode("unicode_escape", errors="replace")
        if node.type in ("word", "number", "extglob_pattern", "regex") or not node.children:
            quoted = node.type == "string_content"
            return re.sub(r'\\([$`"\\])' if quoted else r"\\(.)", r"\1", text)
        if node.type in ("simple_expansion", "expansion") and (name := re.fullmatch(r"\$\{?(\w+)\}?", text)):
            return self.variables.get(name[1], UNKNOWN)
        if node.type in ("string", "concatenation", "command_name", "translated_string"):
            return self._joined(node)
        for child in node.named_children:
            self.visit(child)
        return UNKNOWN

    def _joined(self, node: Node) -> str:
        source = node.text or b""
        word = ""
        position = node.start_byte
        for child in node.children:
            word += source[position - node.start_byte : child.start_byte - node.start_byte].decode()
            word += "" if child.type == '"' else self._word(child)
            position = child.end_byte
            if len(word) > _MAX_WORD:
                raise Denied("This command builds a word that is too long to check. Split it up.")
        return word.replace(_DOLLAR, "$")


def _tree_of(script: str) -> Node:
    if _DOLLAR not in script:
        for spelling in (script, _PLAIN_DOLLAR.sub(_DOLLAR, script)):
            root = Parser(_language()).parse(spelling.encode(errors="replace")).root_node
            if not root.has_error:
                return root
    raise Denied("This command could not be parsed, so it was not run. Write it in a simpler form.")


def parse(script: str, variables: dict[str, str]) -> list[Call]:
    """`variables` holds the known values, and gains those that the script sets."""
    reader = _Reader(variables)
    # The shell joins a word that a backslash breaks across lines; the grammar does not. Read it both ways.
    for version in dict.fromkeys([script, re.sub(r"(?<=\S)\\\n(?=\S)", "", script)]):
        reader.visit(_tree_of(version))
    return reader.calls
