"""Usage: embed.py OUTPUT.cpp PAGE.html STYLE.css MODULE.js...

Joins the page's sources into one C++ string. A module comes after those that it imports.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path

IMPORT = re.compile(r"^import (\{[^}]*\}) from './(\w+)\.js';$", re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:class|const|function) (\w+))", re.MULTILINE)
DOCUMENTATION = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)


def scoped(module: Path) -> str:
    """Inline scripts cannot import each other, so each module becomes a function that returns its exports."""
    text = DOCUMENTATION.sub("", module.read_text(encoding="utf-8"))
    body = EXPORT.sub("", IMPORT.sub(r"const \1 = \2_js;", text))
    return f"const {module.stem}_js = (() => {{\n{body}return {{{', '.join(EXPORT.findall(text))}}};\n}})();\n"


def main(output: Path, html: Path, css: Path, *modules: Path) -> None:
    page = html.read_text(encoding="utf-8")
    for name, text in {"STYLE": css.read_text(encoding="utf-8"), "SCRIPT": "".join(map(scoped, modules))}.items():
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        page = page.replace(f"@{name}_HASH@", f"sha256-{digest}").replace(f"/* {name} */", text)
    output.write_text(
        "#include <string_view>\n"
        "namespace jitprof::report {\n"
        f'extern const std::string_view kEmptyFlamePage = R"page({page})page";\n'
        "}\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
