"""What docs/architecture.md says of imports holds, and the docs point at things that exist."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["cli", "eval", "baselines", "synpano", "blender_scenes", "cubesplat"]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_one_way(layer):
    above = {"benchmarks", "tests", *LAYERS[: LAYERS.index(layer)]}
    imports = [(path.name, name) for path in (ROOT / layer).rglob("*.py") for name in imported(path)]
    assert imports
    assert [(file, name) for file, name in imports if name.partition(".")[0] in above] == []


def leads_somewhere(page, text, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not target.exists():
        return False
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    if target.suffix == ".py" and (name := re.fullmatch(r"`(?:\w+\.)?(?!py`)(\w+)`", text)):
        return bool(re.search(rf"(def|class) {name[1]}\b", target.read_text(encoding="utf-8")))
    return True


def test_links_lead_to_files_headings_and_functions():
    pattern = re.compile(r"\[([^][]*)\]\((?!https?:)([^)\s]+)\)")
    links = [(page, *link) for page in PAGES for link in pattern.findall(page.read_text(encoding="utf-8"))]
    assert len(links) > len(PAGES)
    assert [(page.name, link) for page, text, link in links if not leads_somewhere(page, text, link)] == []
