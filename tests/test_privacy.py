"""The product works offline: no dependency may leave an id behind, or queue a report."""

import os
import subprocess
import sys

import pytest

from helpers import EXAMPLES, VEN
from servers import Server

# ONNX Runtime keeps quiet by itself where CI is set, so the runs get a bare environment.
BARE = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "venmorph_app", "classify", EXAMPLES / "synthetic_ven.swc"],
        ["-c", f"import venmorph; venmorph.classify({str(EXAMPLES / 'synthetic_ven.swc')!r})"],
        ["-c", "import venmorph.tissue.somata.detector"],
    ],
    ids=["command", "library", "somata"],
)
def test_a_run_leaves_an_empty_home_empty(arguments, tmp_path):
    environment = BARE | {"HOME": str(tmp_path)}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    assert list(tmp_path.iterdir()) == []


def test_outside_its_data_folder_the_service_leaves_only_a_list_of_fonts(tmp_path):
    (home := tmp_path / "home").mkdir()
    server = Server(tmp_path / "data")
    own = {k: v for k, v in server.environment.items() if k.startswith("VENMORPH_")}
    server.environment = BARE | own | {"HOME": str(home)}
    with server:
        job = server.submit(("cell.swc", VEN))
        assert server.results(job)[0]["label"] == "von_economo"
        assert server.http.get(f"{job}/cells/0/report.html").is_success
    (left,) = (path.relative_to(home) for path in home.rglob("*") if path.is_file())
    assert left.match("matplotlib/fontlist-*.json")
