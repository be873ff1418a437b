"""Holds the tree to what its manual says."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
LIBRARY = ["storage", "kernels", "halo", "distribution", "solvers", "io", "replay"]


def matches_in(folder, pattern):
    """Each match outside a comment, with its file."""
    files = [file for file in (ROOT / folder).rglob("*") if file.suffix in SOURCES]
    assert files
    return {
        (str(file.relative_to(ROOT)), found)
        for file in files
        for found in re.findall(pattern, re.sub("//.*", "", file.read_text()))
    }


def test_the_manual_lists_the_folders_in_this_order():
    listed = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert listed[: len(LIBRARY)] == LIBRARY


@pytest.mark.parametrize("folder", LIBRARY)
def test_a_folder_includes_only_those_above_it(folder):
    allowed = set(LIBRARY[: LIBRARY.index(folder) + 1]) - ({"solvers"} if folder == "io" else set())
    assert {pair for pair in matches_in(folder, r"#include <halosolve/(\w+)") if pair[1] not in allowed} == set()


@pytest.mark.parametrize("folder", [folder for folder in LIBRARY if folder != "halo"])
def test_only_halo_calls_mpi(folder):
    assert matches_in(folder, r"\bMPI_\w+\(") == set()


@pytest.mark.parametrize("folder", LIBRARY[2:])
def test_only_storage_and_kernels_call_cuda(folder):
    assert matches_in(folder, r"\bcu(?:da)?[A-Z]\w+\(|__global__") == set()


def test_each_test_that_the_table_of_situations_names_exists():
    defined = {".".join(found) for _, found in matches_in("tests", r"\b(?:TYPED_)?TEST(?:_[FP])?\((\w+),\s*(\w+)\)")}
    for file in (ROOT / "tests").rglob("test_*.py"):
        defined.update(re.findall(r"\bdef (test_\w+)", file.read_text()))
    rows = re.findall(r"^\| .* \| (.*) \|$", (ROOT / "tests/README.md").read_text(), re.MULTILINE)[1:]
    named = [set(re.findall(r"`([^`]+)`", row)) for row in rows]
    assert named
    assert all(named)
    assert set.union(*named) - defined == set()


@pytest.mark.parametrize(("script", "page"), [("make_options.py", "options.md"), ("make_chart.py", "speed.svg")])
def test_a_generated_page_is_up_to_date(script, page):
    made = subprocess.check_output([sys.executable, "-B", ROOT / "docs" / script], text=True)
    assert made == (ROOT / "docs" / page).read_text()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
