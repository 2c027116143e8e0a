"""A hook of mkdocs.yml: puts the README, and the files that pages link to, into the site.

The pages link as they would in the checkout, so that they can be read there too. A link to a file
that does not exist is left as it is, for MkDocs to report.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

# Code is matched so that what looks like a link in it is passed over.
CODE_OR_LINK = re.compile(r"^```.*?^```|`[^`]*`|(?<=\]\()(?P<path>[^)#:\s]+)(?=[)#])", re.M | re.S)


def place_in_site(path: Path, root: Path) -> Path:
    if path == root / "README.md":
        return Path("index.md")
    if path.is_relative_to(root / "docs"):
        return path.relative_to(root / "docs")
    return Path("project", f"{path.relative_to(root)}".removesuffix(".md") + ".md")


def as_markdown(path: Path, root: Path) -> str:
    if path.suffix == ".md":
        return path.read_text()
    title = f"---\nsearch: {{exclude: true}}\n---\n# {path.relative_to(root)}\n\n"
    if path.is_dir():
        shown = sorted(entry for entry in path.iterdir() if entry.name != "__pycache__")
        return title + "".join(f"- [{entry.name}]({path.name}/{entry.name})\n" for entry in shown)
    language = {".asc": "cpp", ".h": "cpp", "": "text"}.get(path.suffix, path.suffix[1:])
    return f"{title}```{language}\n{path.read_text()}```\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = Path(config.docs_dir).resolve().parent
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]

    def relinked(page: Path) -> str:
        def lead_into_site(found: re.Match[str]) -> str:
            if not found["path"] or not (target := (page.parent / found[0]).resolve()).exists():
                return found[0]
            if target not in pages and not target.is_relative_to(root / "docs"):
                pages.append(target)
            return os.path.relpath(place_in_site(target, root), place_in_site(page, root).parent)

        return CODE_OR_LINK.sub(lead_into_site, as_markdown(page, root))

    for page in pages:  # It grows as links are followed.
        place = str(place_in_site(page, root))
        if written := files.get_file_from_path(place):
            files.remove(written)
        files.append(File.generated(config, place, content=relinked(page)))
    return files
