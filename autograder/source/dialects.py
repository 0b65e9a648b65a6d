"""Plain Python for a line that only IPython, or a newer Python than this one, can read."""

import ast
import re
import sys

# IPython runs these as magics even without their `%`, though its transformer leaves them alone.
_BARE_MAGIC = re.compile(r"(?:pip3?|conda|cd|ls|cat)\s+[-\w./~]")
_F_STRING = re.compile(r"""(?<!\w)(?:r?f|fr)(["'])(?!\1\1)""", re.IGNORECASE)
_PRINT = re.compile(r"print\(.*\)$")
_LONGEST_LINE = 2_000
# The version that brought each piece of syntax.
_NEWER_SYNTAX = {
    (3, 12): re.compile(r"^\s*(?:def|class|type) +\w+\[|^\s*type +\w+ *=|f-string expression part"),
    (3, 14): re.compile(r"""^\s*except +[\w.]+ *,|(?<![\w"'])t["']"""),
}


def _without_magic(line: str) -> str:
    """The statement under a `%time`, `pass` for any other magic, or else the line itself."""
    if _BARE_MAGIC.match(line):
        return "pass"
    if not any(sign in line for sign in "%!?"):
        return line
    from IPython.core.inputtransformer2 import TransformerManager  # most notebooks never need it

    try:
        (statement,) = ast.parse(TransformerManager().transform_cell(line)).body
    except Exception:  # it promises nothing about broken code
        return line
    match getattr(statement, "value", None):
        case ast.Call(args=[ast.Constant(value="time"), ast.Constant(value=str(timed))]):
            targets = getattr(statement, "targets", ())
            return " = ".join([*map(ast.unparse, targets), timed])
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="get_ipython")))):
            return "pass"
    return line


def _requoted(line: str) -> str:
    """The line with triple quotes round an f-string that has its own quotes inside braces."""
    for opening in _F_STRING.finditer(line):
        quote, start = opening[1], opening.end()
        depth, nested = 0, False
        for token in re.finditer(rf"\\.|[{{}}{quote}]", line[start:]):
            depth += (token[0] == "{") - (token[0] == "}")
            if token[0] == quote and depth > 0:
                nested = True
            elif token[0] == quote:
                if not nested:
                    break
                end = start + token.start()
                return f"{line[:start]}{quote * 2}{line[start:end]}{quote * 2}{line[end:]}"
    return line


def as_python(line: str, error: SyntaxError) -> str:
    """What stands in for a line that Python refused, or the line itself if nothing can."""
    code = line.strip()
    if len(code) > _LONGEST_LINE:
        return line
    mended = _without_magic(code)
    if mended == code and sys.version_info < (3, 12):
        mended = _requoted(code)
        if mended == code and "f-string" in error.msg and _PRINT.match(code):
            mended = "pass"
    return line.replace(code, mended, 1)


def python_needed(line: str, error: SyntaxError) -> str:
    """The newer version of Python that would probably read a refused line, or ""."""
    for version, syntax in _NEWER_SYNTAX.items():
        if sys.version_info < version and (syntax.search(line) or syntax.search(error.msg)):
            return ".".join(map(str, version))
    # An f-string's braces may now hold line breaks, comments and any quotes.
    is_open = _F_STRING.search(line) and line.rstrip().endswith(("{", "(", ","))
    return "3.12" if sys.version_info < (3, 12) and is_open and "unterminated" in error.msg else ""
