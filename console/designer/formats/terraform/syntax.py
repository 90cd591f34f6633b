"""Terraform's two syntaxes, as blocks whose arguments are yet to be evaluated."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import hcl2
from lark import Token, Tree
from lark.exceptions import LarkError, UnexpectedInput

from console.common.files.errors import FileError, size_in_words
from console.designer.formats.members import as_map
from console.designer.formats.notes import Notes
from console.designer.formats.terraform.values import ExpressionError
from storeengine.items.types import Document

MAX_HCL_CHARACTERS = 1 << 20

Node = Tree[Token]

# JSON does not tell blocks from maps. These are the blocks that matter, with the number of their labels.
_TOP_BLOCKS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "provider": 1, "locals": 0}
_INNER_BLOCKS = {"dynamic": 1, "content": 0, "lifecycle": 0, "global_secondary_index": 0}
_TEMPLATE_MARK = re.compile(r"\$\$\{|%%\{|[$%]\{|[{}\"\\\n]")
_QUOTED = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}


@dataclass(frozen=True, slots=True)
class Json:
    """An argument in JSON, whose strings are templates."""

    value: Any


@dataclass(slots=True)
class Block:
    type: str
    labels: tuple[str, ...] = ()
    arguments: dict[str, Node | Json] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)


def parse_files(files: Sequence[tuple[str, str | Document]], notes: Notes) -> Block:
    """As one file, whose own arguments are the values that the .tfvars files give."""
    if sum(len(content) for _, content in files if isinstance(content, str)) > MAX_HCL_CHARACTERS:
        raise FileError(
            f"The Terraform configuration is larger than the limit of {size_in_words(MAX_HCL_CHARACTERS)}. "
            "Import the output of `terraform show -json`."
        )
    whole = Block("")
    for name, content in files:
        if isinstance(content, str):
            file = _from_hcl(content, name or "The file")
        elif name.endswith(".tfvars.json"):
            file = Block("", arguments={key: Json(each) for key, each in content.items()})
        else:
            file = _from_json(content)
        if again := sorted(whole.arguments.keys() & file.arguments.keys()):
            notes.about(name).add(f"Its values replace those of an earlier file: {', '.join(again)}.")
        whole.arguments |= file.arguments
        whole.blocks += file.blocks
    return whole


def _from_hcl(text: str, name: str) -> Block:
    try:
        return _block("", (), parts(hcl2.parses_to_tree(text))[0])
    except UnexpectedInput as error:
        shown = "".join(text.split("\n")[error.line - 1 : error.line]).strip()
        place = (
            f"at line {error.line}, column {error.column}: {shown!r:.100}" if shown else "where a block ends"
        )
        raise FileError(f"{name} is not valid Terraform {place}.") from None


def parse_expression(text: str) -> Node:
    try:
        return parts(parts(parts(hcl2.parses_to_tree(f"a = {text}"))[0])[0])[1]
    except LarkError:
        raise ExpressionError(f"{text!r:.60} is not an expression") from None


def parse_template(text: str) -> Node:
    """The library parses a template only between quotes, so this quotes what is outside its `${...}`."""
    depth = 0

    def quoted(found: re.Match[str]) -> str:
        nonlocal depth
        if not depth and found[0] in _QUOTED:
            return _QUOTED[found[0]]
        if depth or found[0] in ("${", "%{"):
            depth += found[0].endswith("{") - (found[0] == "}")
        return found[0]

    return parse_expression(f'"{_TEMPLATE_MARK.sub(quoted, text)}"')


def heredoc_text(source: str) -> str:
    text = "".join(f"{line}\n" for line in source.split("\n")[1:-2])
    return textwrap.dedent(text) if source.startswith("<<-") else text


def parts(node: Node) -> list[Node]:
    """Without punctuation and comments."""
    return [each for each in node.children if isinstance(each, Tree) and each.data != "new_line_or_comment"]


def word(node: Node) -> str:
    return "".join(node.scan_values(lambda each: isinstance(each, Token)))


def has_token(node: Node, kind: str) -> bool:
    return any(isinstance(each, Token) and each.type == kind for each in node.children)


def bare_name(node: Node | Json) -> str | None:
    """The word, if the expression is one."""
    while (
        isinstance(node, Tree) and node.data in ("expr_term", "object_elem_key") and len(node.children) == 1
    ):
        node = parts(node)[0]
    return word(node) if isinstance(node, Tree) and node.data in ("identifier", "keyword") else None


def _block(kind: str, labels: tuple[str, ...], body: Node) -> Block:
    block = Block(kind, labels)
    for each in parts(body):
        *heading, content = parts(each)
        name, *names = (word(part).strip('"') for part in heading)
        if each.data == "block":
            block.blocks.append(_block(name, tuple(names), content))
        elif block.arguments.setdefault(name, content) is not content:
            raise FileError(f"Line {each.meta.line} sets {name} a second time.")
    return block


def _from_json(document: Document) -> Block:
    found = (_json_blocks(kind, (), document.get(kind), count) for kind, count in _TOP_BLOCKS.items())
    return Block("", blocks=[block for blocks in found for block in blocks])


def _json_blocks(kind: str, labels: tuple[str, ...], value: Any, label_count: int) -> Iterator[Block]:
    for each in value if isinstance(value, list) else [value]:
        members = {name: one for name, one in as_map(each).items() if name != "//"}
        if len(labels) < label_count:
            for label, inner in members.items():
                yield from _json_blocks(kind, (*labels, label), inner, label_count)
        elif isinstance(each, dict):
            block = Block(kind, labels)
            for name, one in members.items():
                if (
                    name in _INNER_BLOCKS
                    and kind not in ("locals", "module")
                    and isinstance(one, dict | list)
                ):
                    block.blocks += _json_blocks(name, (), one, _INNER_BLOCKS[name])
                else:
                    block.arguments[name] = Json(one)
            yield block
