"""What the project says of itself is true."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from support import ROOT, SAMPLE, load

import gramcall
from gramcall import sample

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def plain(name):
    return re.sub(r"[-_.]", "-", re.match(r"[\w.-]+", name)[0]).lower()


def test_whatever_is_imported_is_declared():
    extras = [
        line for name, lines in PROJECT["project"]["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared, imported = set(map(plain, PROJECT["project"]["dependencies"] + extras)), set()
    for node in (node for path in ROOT.glob("app/**/*.py") for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    assert [m for m in imported - sys.stdlib_module_names if declared.isdisjoint(map(plain, providers[m]))] == []


def test_every_package_is_shipped():
    folders = {
        ".".join(("gramcall", *path.relative_to(ROOT / "app").parts[:-1])) for path in ROOT.glob("app/**/__init__.py")
    }
    assert folders == set(PROJECT["tool"]["setuptools"]["packages"])


def test_the_shipped_sample_is_the_checkouts():
    assert sample.FUNCTIONS.read_bytes() == SAMPLE.read_bytes()
    assert [{"prompt": case["prompt"]} for case in sample.cases()] == load(
        SAMPLE.with_name("function_calling_tests.json")
    )


def test_every_exception_is_public_and_documented():
    names = [name for name, value in vars(gramcall.errors).items() if isinstance(value, type)]
    manual = (ROOT / "docs/library.md").read_text()
    assert [name for name in names if name not in gramcall.__all__ or f"`{name}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor
