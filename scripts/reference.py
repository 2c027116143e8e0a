#!/usr/bin/env python3
"""Writes the generated parts of the pages in docs/ from the tables in the code.

Each scripts/references/NAME.py has `blocks()`, which maps (page, block) to Markdown. That text
goes between the lines `<!-- generated: BLOCK -->` and `<!-- end -->` of docs/PAGE.md.
"""

import argparse
import re
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^<!-- generated: (\S+) -->\n(?:(?!<!-- generated: ).*\n)*?<!-- end -->$", re.M)


def generated_blocks(generators: Path) -> dict[tuple[str, str], str]:
    blocks: dict[tuple[str, str], str] = {}
    for generator in sorted(generators.glob("*.py")):
        for (page, name), text in runpy.run_path(str(generator))["blocks"]().items():
            if (page, name) in blocks:
                sys.exit(f"{generator.name} is the second to generate {name} of {page}.md")
            blocks[page, name] = text
    return blocks


def fresh_text(page: Path, blocks: dict[tuple[str, str], str]) -> str:
    """The page with its blocks filled in. They are taken out of `blocks`."""

    def fill(marked: re.Match[str]) -> str:
        text = blocks.pop((page.stem, marked[1]), None)
        if text is None:
            sys.exit(f"nothing generates the block {marked[1]} of {page.name}, or it comes twice")
        return f"<!-- generated: {marked[1]} -->\n{text.strip()}\n<!-- end -->"

    return BLOCK.sub(fill, page.read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")
    parser.add_argument("--root", type=Path, default=ROOT, help="the project's folder")
    options = parser.parse_args()

    blocks = generated_blocks(options.root / "scripts/references")
    pages = {page: fresh_text(page, blocks) for page in sorted(options.root.glob("docs/*.md"))}
    for page_name, name in blocks:
        sys.exit(f"docs/{page_name}.md lacks `<!-- generated: {name} -->` or its `<!-- end -->`")
    stale = [page for page, text in pages.items() if text != page.read_text()]
    for page in stale:
        if options.check:
            print(f"docs/{page.name} is stale; run scripts/reference.py", file=sys.stderr)
        else:
            page.write_text(pages[page])
            print(f"wrote docs/{page.name}")
    return 1 if stale and options.check else 0


if __name__ == "__main__":
    sys.exit(main())
