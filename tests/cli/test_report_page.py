import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from reference import positive_definite, save

FILE = "a <img src=x onerror=alert(1)> &amp; 'é' $(touch made).h5"
OBJECT = '<script>"x"<!--'

# The page allows no script, so another one looks at it.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><pre id="found"></pre>
<iframe src="out.html" style="width: 900px; height: 2000px" onload="look(this.contentWindow)"></iframe>
<script>
function look(window) {
  const page = window.document, all = selector => [...page.querySelectorAll(selector)];
  const box = node => ["left", "top", "right", "bottom"].map(side => node.getBoundingClientRect()[side]);
  found.textContent = JSON.stringify({
    titles: [page.title, all("h1")[0].textContent],
    command: all("#command")[0].textContent,
    foreign: all("script, img, link, iframe, [src], [href]").length
      + window.performance.getEntriesByType("resource").length,
    too_wide: page.documentElement.scrollWidth > window.innerWidth,
    plot: box(all("#convergence svg")[0]), curve: box(all(".curve")[0]), points: all(".curve")[0].points.length,
    frame: box(all("#sparsity rect")[0]), cells: box(all("#sparsity g")[0]), ranks: all(".rank").map(box),
    bars: all("#time .whole ~ .share .bar").map(bar => bar.offsetWidth),
  });
}
</script>"""


def element_text(page, name):
    return html.unescape(re.search(f'id="{name}"[^>]*>(.*?)</', page, re.DOTALL)[1])


def test_a_browser_draws_the_page_and_keeps_names_as_text(halosolve, tmp_path):
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("there is no chromium")
    save(tmp_path / FILE, positive_definite(4), **{OBJECT: positive_definite(600)})
    report = halosolve.json("solve", FILE, "--object", OBJECT, "--report", "out.html", ranks=3)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    flags += [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path}/browser",
    ]
    shown = subprocess.run(
        [browser, *flags, (tmp_path / "probe.html").as_uri()], capture_output=True, timeout=120, check=True
    )
    found = json.loads(element_text(shown.stdout.decode(), "found"))

    assert found["titles"] == [f"{FILE}: /{OBJECT}"] * 2
    assert found["command"].startswith("mpirun -n 3 ")
    assert (found["foreign"], found["too_wide"]) == (0, False)
    plot, curve, frame = (np.reshape(found[key], (2, 2)) for key in ("plot", "curve", "frame"))
    assert found["points"] == report["iterations"] + 1
    assert (plot[0] < curve[0]).all() and (curve[1] < plot[1]).all()
    assert (curve[1] - curve[0] > 0.6 * (plot[1] - plot[0])).all()
    assert found["cells"] == pytest.approx(found["frame"], abs=2)
    heights = [(top - frame[0, 1]) / (frame[1, 1] - frame[0, 1]) for _, top, _, _ in found["ranks"][::2]]
    assert heights == pytest.approx([1 / 3, 2 / 3], abs=0.01)
    seconds = np.array([report[f"{phase}_seconds"] for phase in ("read", "setup", "solve")])
    assert np.divide(found["bars"], sum(found["bars"])) == pytest.approx(seconds / seconds.sum(), abs=0.02)


@pytest.mark.parametrize("name", [FILE, os.fsdecode(b"new\nline \xff\\'.h5")], ids=["markup", "bytes"])
def test_the_command_on_the_page_repeats_the_run(halosolve, tmp_path, name):
    save(tmp_path / "a.h5", positive_definite(50))
    (tmp_path / "a.h5").rename(tmp_path / name)
    first = halosolve.json("solve", name, "--rtol", 1e-5, "--report", "out.html")
    command = element_text((tmp_path / "out.html").read_text(encoding="utf-8"), "command")
    again = json.loads(subprocess.check_output(["bash", "-c", command.encode()], cwd=tmp_path))
    assert (again["matrix"], again["history"]) == (first["matrix"], first["history"])
    assert {path.name for path in tmp_path.iterdir()} == {name, "out.html"}


@pytest.mark.device
def test_the_picture_has_the_matrixs_entries(halosolve, tmp_path):
    matrix = sp.vstack([sp.triu(positive_definite(20)), sp.eye(20)]).tocsr()
    save(tmp_path / "a.h5", matrix)
    halosolve.text("solve", "a.h5", "--report", "out.html", ranks=2)
    runs = re.findall(r"M(\d+) (\d+)h(\d+)", (tmp_path / "out.html").read_text(encoding="utf-8"))
    drawn = {(int(i), int(j) + k) for j, i, length in runs for k in range(int(length))}
    assert drawn == set(zip(*matrix.nonzero(), strict=True))


@pytest.mark.parametrize("scale", [0, 1, np.nan])
def test_a_solve_with_little_to_plot_gets_a_page(halosolve, tmp_path, scale):
    save(tmp_path / "a.h5", positive_definite(50), b=np.full(50, scale, float))
    halosolve.text("solve", "a.h5", "--max-iters", 1, "--report", "out.html", status=0 if scale == 0 else 1)
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert element_text(page, "verdict").startswith("converged" if scale == 0 else "Not converged")
    assert not re.search("nan|inf", "".join(re.findall("<svg.*?</svg>", page)))


def test_the_page_lists_multigrids_levels(halosolve, tmp_path):
    report = halosolve.json("solve", "gallery:poisson7:24", "--precond", "amg", "--report", "out.html")
    table = re.search('id="levels".*?</table>', (tmp_path / "out.html").read_text(encoding="utf-8"), re.DOTALL)[0]
    levels = [tuple(map(int, level)) for level in re.findall(r"</th><td[^>]*>(\d+)</td><td[^>]*>(\d+)<", table)]
    assert levels[0] == (report["rows"], report["nonzeros"])
    assert len(levels) > 1
    assert levels == list(zip(report["level_rows"], report["level_nonzeros"], strict=True))


def test_the_page_replaces_neither_an_input_nor_x(halosolve, tmp_path):
    save(tmp_path / "a.h5", positive_definite(4))
    assert "never replaced" in halosolve.error("solve", "a.h5", "--report", "./a.h5")
    assert "both" in halosolve.error("solve", "a.h5", "--report", "x.h5", "-o", tmp_path / "x.h5")
