"""The settings and the hook of `make docs`, on a manual of two pages."""

import re

import pytest

from support import ROOT, python

PAGES = {
    "README.md": "# Top\n\n[a part](docs/page.md#a-part), `call[1](x)`\n\n## Limits\n",
    "docs/page.md": "# Page\n\n## A part\n\n[limits](../README.md#limits), [code](../examples)\n",
    "examples/add.asc": "int sum = 1 < 2;\n",
    "mkdocs.yml": f"""
        INHERIT: {ROOT / "mkdocs.yml"}
        hooks: [{ROOT / "scripts/site_pages.py"}]
        nav: [index.md, page.md]
    """,
}


def build(folder, pages):
    for name, text in pages.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return python("-m", "mkdocs", "build", "--strict", cwd=folder, check=False)


def test_the_site_has_the_readme_and_linked_sources_and_needs_no_other_host(tmp_path):
    built = build(tmp_path, PAGES)
    assert built.returncode == 0, built.stderr
    site = tmp_path / "build/site"
    front = (site / "index.html").read_text()
    assert 'href="page/#a-part"' in front and "<code>call[1](x)</code>" in front
    assert ">sum<" in (site / "project/examples/add.asc/index.html").read_text()
    assert '"page/#a-part"' in (site / "search/search_index.json").read_text()
    assert re.findall(r'<(?:link|script|img)[^>]*="(?:https?:)?//[^>]*', front) == []


@pytest.mark.parametrize("page", ["README.md", "docs/page.md"])
def test_each_link_that_leads_nowhere_fails_the_build(page, tmp_path):
    other = {"README.md": "docs/page.md", "docs/page.md": "../README.md"}[page]
    links = f"[a]({other}#no-anchor) [b](no-page.md) [c](../examples/no-source.cpp) [d](#not-here)"
    built = build(tmp_path, {**PAGES, page: f"{PAGES[page]}\n{links}\n"})
    assert built.returncode != 0
    for name in ("no-anchor", "no-page", "no-source", "not-here"):
        assert re.search(f"WARNING.*{name}", built.stderr), built.stderr
