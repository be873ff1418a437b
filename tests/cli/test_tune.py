"""The tune command, and what other commands make of its file."""

import json

import pytest

OTHER = {
    "device": {"kind": "gpu", "name": "another", "compute_capability": 70, "units": 8},
    **{"family": "update", "transposition": "none", "scalar": "float32", "size": "tiny"},
    **{"block": 64, "waves": 2, "grain": 100, "use_vendor": False, "seconds": 1.0, "generic_seconds": 2.0},
}


@pytest.mark.device
def test_saves_where_the_library_reads_and_keeps_other_devices(halosolve, tmp_path):
    path = tmp_path / "cache" / "profiles.json"
    environment = {"HALOSOLVE_PROFILES": str(path)}
    report = halosolve.json("tune", "--seconds", 1.5, environment=environment)
    saved = json.loads(path.read_text())
    assert (report["output"], report["wrong_results"], saved["version"]) == (str(path), 0, 1)
    assert report["measured"] == len(saved["entries"]) == 96 - len(report["unreached"])
    assert all(0 < entry["seconds"] <= entry["generic_seconds"] for entry in saved["entries"])
    result = halosolve.launch("solve", "gallery:poisson7:8", "--device", halosolve.device, environment=environment)
    assert "warning" not in result.stderr

    path.write_text(json.dumps(saved | {"entries": [OTHER]}))
    halosolve.text("tune", "--seconds", 0.05, "-o", path, ranks=2)
    assert OTHER in json.loads(path.read_text())["entries"]
    assert list(path.parent.iterdir()) == [path]


def test_a_damaged_file_is_reported_once(halosolve, tmp_path):
    path = tmp_path / "tuned.json"
    path.write_text('{"format": "halosolve-prof')
    result = halosolve.launch("solve", "gallery:poisson7:8", ranks=3, environment={"HALOSOLVE_PROFILES": str(path)})
    assert result.stderr.count(f"warning: {path}: damaged") == 1


def test_bad_arguments(halosolve):
    for seconds in ["0", "-1", "nan", "inf", "soon"]:
        assert "--seconds takes a number above 0" in halosolve.error("tune", f"--seconds={seconds}")
    assert "absent/p.json: cannot be written" in halosolve.error("tune", "-o", "absent/p.json", ranks=2)
    assert "name one with -o" in halosolve.error("tune")
