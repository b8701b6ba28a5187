"""Source as a list of statements, without its comments, layout and annotations."""

import ast
import importlib
import posixpath
import re
import time
import warnings
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from byheart.repo import code, files

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

_LARGEST_PARSED = 2**19
_BYTES_A_SECOND = 500_000
_GRAMMARS = {
    suffix: grammar
    for grammar, suffixes in {
        "c_sharp.language": "cs",
        "cpp.language": "c h cc cpp cxx hh hpp",
        "go.language": "go",
        "java.language": "java",
        "ruby.language": "rb rake",
        "rust.language": "rs",
        "typescript.language_tsx": "tsx js jsx mjs cjs",
        "typescript.language_typescript": "ts mts cts",
    }.items()
    for suffix in suffixes.split()
}
_COMMENTS = {
    suffix: marker
    for marker, suffixes in {
        "#": "py pyi rb sh bash zsh fish ps1 pl r ex exs nix tf yml yaml toml ini cfg conf mk "
        "cmake makefile dockerfile gemfile gitignore env properties",
        "//": "kt kts swift scala dart php zig proto gradle groovy jsonc scss mod",
        "--": "sql lua hs",
    }.items()
    for suffix in suffixes.split()
}
# The grammars agree on how they end the names of their nodes.
_DEFINITION = (
    *("declaration", "definition", "declarator", "_item", "_spec", "_specifier", "_def"),
    *("signature", "method", "class", "module", "assignment", "pair", "variant"),
)
_STATEMENT = (
    *("statement", "declaration", "definition", "_item", "_spec", "signature", "_case", "_arm"),
    *("pair", "keyed_element", "variant"),
)
_BODIES = ("program", "body_statement", "then", "else")
_TYPING = ("typing", "typing_extensions", "__future__", "collections.abc")
_TOKEN = re.compile(r"""\w+|"[^"]{0,500}"|'[^']{0,500}'|\S""")
_CONSTANT = re.compile(r"(?:\w+ ){0,4}(\w+) = (?!.*=>)")


class Statement(Struct, frozen=True):
    depth: int
    key: str
    """Equal for two that differ only in layout."""
    text: str


def statements(path: str, text: str, symbol: str) -> list[Statement] | None:
    """Those of the file, or of the symbol and the constants that it uses. None without that."""
    found = _statements(path, text, symbol)
    if not found or not symbol:
        return found
    used = {word for statement in found for word in re.findall(r"\w+", statement.key)}
    used.discard(code.names_in(symbol)[-1])
    return found + [s for name, s in _constants(path, text) if name in used]


@lru_cache(maxsize=4)
def _constants(path: str, text: str) -> list[tuple[str, Statement]]:
    whole = _statements(path, text, "") or []
    least = min((s.depth for s in whole), default=0)
    top = (s for s in whole if s.depth == least)
    return [(found[1], s) for s in top if (found := _CONSTANT.match(s.key))]


def _statements(path: str, text: str, symbol: str) -> list[Statement] | None:
    suffix = posixpath.basename(path).lower().rpartition(".")[2]
    names = [name for name in code.names_in(symbol) if name]  # `A.#b` has an empty one
    if len(text) <= _LARGEST_PARSED:
        if suffix in ("py", "pyi") and (found := _python(text)) is not None:
            for name in names:
                found = _python_symbol(found, name)
            if found or not symbol:
                return found
        if suffix in _GRAMMARS and (found := _parsed(_GRAMMARS[suffix], text, names)) is not None:
            return found
    part = code.definition(path, text, symbol) if symbol else text
    if part is None:
        return None
    if path.lower().endswith(files.MARKDOWN):
        return _prose(part)
    return _lines(part, "//" if suffix in _GRAMMARS else _COMMENTS.get(suffix))


def _lines(text: str, comment: str | None) -> list[Statement]:
    found, indents = [], [-1]
    for line in text.split("\n"):
        tokens, end = [], 0
        for token in _TOKEN.finditer(line):
            at = token.start()
            if comment and line.startswith(comment, at) and not line[at - 1 : at].strip():
                break
            tokens.append(token[0])
            end = token.end()
        if tokens:
            indent = len(line) - len(line.lstrip())
            while indents[-1] >= indent:
                indents.pop()
            found.append(Statement(len(indents) - 1, _key(tokens), line[indent:end]))
            indents.append(indent)
    return found


def _prose(text: str) -> list[Statement]:
    """Sentences, however they are wrapped."""
    parts = re.split(r"\n(?=[ \t]{0,40}(?:[\n#|*>`-]|\d{1,9}\.))|(?<=[.!?])\s", text)
    return [Statement(0, line, line) for part in parts if (line := " ".join(part.split()))]


def _key(tokens: list[str]) -> str:
    """Formatters choose the quotes, and add commas and semicolons at the end."""
    kept = (
        token
        for token, following in zip(tokens, [*tokens[1:], ")"], strict=True)
        if token not in (",", ";") or following not in (")", "]", "}")
    )
    return " ".join(kept).replace("'", '"')


def _is_bare(node: ast.AST) -> bool:
    return isinstance(node, ast.AnnAssign) and node.value is None


class _Bare(ast.NodeTransformer):
    """Takes out docstrings, annotations and the imports that serve them."""

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                return None
            case ast.ImportFrom(module=name) | ast.Import(names=[ast.alias(name=name)]) if (
                name in _TYPING
            ):
                return None
            case ast.If(
                test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), orelse=[]
            ):
                return None
            case ast.AnnAssign(target=target, value=value):
                node = ast.Assign([target], value, lineno=0) if value else ast.Expr(target)
            case ast.ClassDef():
                node.bases = [b.value if isinstance(b, ast.Subscript) else b for b in node.bases]
                # Without a constructor, the bare annotations of a class are its fields.
                if any(getattr(part, "name", "") == "__init__" for part in node.body):
                    node.body = [part for part in node.body if not _is_bare(part)]
            case ast.Call(func=ast.Name(id="cast") | ast.Attribute(attr="cast"), args=[_, value]):
                return self.visit(value)
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.returns, node.body = None, [p for p in node.body if not _is_bare(p)]
        return self.generic_visit(node)


@lru_cache(maxsize=4)
def _python(text: str) -> list[Statement] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            bare = ast.unparse(_Bare().visit(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    lines = ((line, line.lstrip()) for line in bare.split("\n"))
    return [Statement((len(line) - len(said)) // 4, said, said) for line, said in lines if said]


def _python_symbol(within: list[Statement], name: str) -> list[Statement]:
    """Its outermost definitions, with their decorators. It has several where it is overloaded."""
    defines = re.compile(
        rf"(?:(?:async )?def |class ){re.escape(name)}\b|{re.escape(name)}(?: = |$)"
    )
    starts = [n for n, statement in enumerate(within) if defines.match(statement.key)]
    depth, found = min((within[n].depth for n in starts), default=0), list[Statement]()
    for start in (n for n in starts if within[n].depth == depth):
        end = start + 1
        while start and within[start - 1].key.startswith("@"):
            start -= 1
        while end < len(within) and within[end].depth > depth:
            end += 1
        found += (Statement(s.depth - depth, s.key, s.text) for s in within[start:end])
    return found


@cache
def _language(grammar: str) -> "Language":
    from tree_sitter import Language

    module, function = grammar.split(".")
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())


@lru_cache(maxsize=2)
def _tree(grammar: str, source: bytes) -> "Tree | None":
    """None if it takes too long: some broken source costs a parser far more than its length."""
    from tree_sitter import Parser

    parser, cut = Parser(_language(grammar)), False
    deadline = time.thread_time() + 0.2 + len(source) / _BYTES_A_SECOND

    def read(offset: int, _: object) -> bytes:
        nonlocal cut
        cut = cut or time.thread_time() > deadline
        return b"" if cut else source[offset : offset + 256]

    tree = parser.parse(read)
    return None if cut else tree


def _parsed(grammar: str, text: str, names: list[str]) -> list[Statement] | None:
    source = text.encode()
    if not (tree := _tree(grammar, source)):
        return None
    nodes = top = [tree.root_node]
    for name in names:
        nodes = _definitions(nodes, name.encode(), source)
    if not nodes and len(names) > 1:  # a method may stand outside its type, as in Go
        methods = _definitions(top, names[-1].encode(), source)
        nodes = [node for node in methods if names[-2].encode() in _owner(node, source)] or methods
    return [statement for node in nodes for statement in _split(node, source)] if nodes else None


def _owner(method: "Node", source: bytes) -> list[bytes]:
    part = method.child_by_field_name("receiver") or method.child_by_field_name("declarator")
    return re.findall(rb"\w+", source[part.start_byte : part.end_byte]) if part else []


def _definitions(within: list["Node"], name: bytes, source: bytes) -> list["Node"]:
    """The outermost ones of that name."""
    level = [child for node in within for child in node.named_children]
    found: list[Node] = []
    while level:
        deeper = []
        for node in level:
            if node.type.endswith(_DEFINITION) and _is_same(_name(node, source), name):
                found.append(node)
            elif not found or not node.type.endswith(("block", "body")):
                deeper += node.named_children
        level = deeper
    return sorted(found, key=lambda node: node.start_byte)


def _is_same(found: bytes | None, name: bytes) -> bool:
    """`_total` and `#total` are two ways to make one member private."""
    return found in (name, b"#" + name.removeprefix(b"_"))


def _name(node: "Node", source: bytes) -> bytes | None:
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return None  # an import, or the use of a type
    fields = ("name", "declarator", "key", "left", *(("type",) * (node.type == "impl_item")))
    for _ in range(8):
        inner = next(filter(None, map(node.child_by_field_name, fields)), None)
        if inner is None:
            break
        node = inner
    return None if node.child_count else source[node.start_byte : node.end_byte]


def _split(top: "Node", source: bytes) -> list[Statement]:
    found: list[Statement] = []
    tokens: list[str] = []
    shown: list[str] = []
    level = end = 0

    def close() -> None:
        if any(token not in "{}()[];," for token in tokens):
            found.append(Statement(level, _key(tokens), " ".join("".join(shown).split())))
        tokens.clear()
        shown.clear()

    # Not recursive, since source may be nested to any depth. None ends a statement.
    stack: list[tuple[Node | None, int, bool]] = [(top, 0, False)]
    while stack:
        node, depth, starts = stack.pop()
        if node is None or starts:
            close()
        if node is None or node.type.endswith(("comment", "type_annotation")):
            continue
        if starts:
            stack.append((None, 0, False))
        if node.child_count and "string" not in node.type:
            body, within = node.type in _BODIES, depth + starts
            for child in reversed(node.children):
                begins = child.is_named and (body or child.type.endswith(_STATEMENT))
                wrapped = node.type == "export_statement"
                stack.append((child, within, begins and not wrapped))
        elif token := source[node.start_byte : node.end_byte].decode(errors="replace").strip():
            level = level if tokens else depth + starts
            tokens.append(f"_{token[1:]}" if node.type.startswith("private_prop") else token)
            shown.append(" " * (node.start_byte > end) + token)
            end = node.end_byte
    close()
    return found
