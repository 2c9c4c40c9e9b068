"""A batch's table in Chromium, with 50 scored cells and with 5,000."""

import shutil
import tempfile

import numpy as np
from playwright.sync_api import Page, sync_playwright
from service import Server, archive, job_seconds

from venmorph.io.markdown import table

# From each action to the frame after the one that shows it.
_TIMED = """async ([action, times]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const act = new Function("i", action), taken = [];
  for (let i = 0; i < times; i++) {
    await frame();
    const start = performance.now();
    act(i);
    await frame();
    await new Promise(setTimeout);
    taken.push(performance.now() - start);
  }
  return taken;
}"""
ACTIONS = {
    "Scroll by 300 px": ("scrollBy(0, 300)", 300),
    "Sort by name": ('document.querySelector(".cells-head .name button").click()', 20),
    "Filter by name": (
        """const field = document.querySelector("input[type=search]");
        field.value = i % 2 ? "" : "1";
        field.dispatchEvent(new Event("input", { bubbles: true }));""",
        20,
    ),
}


def milliseconds(page: Page, server: Server, n_cells: int) -> list[str]:
    job_seconds(server, archive(n_cells))
    (job,) = server.http.get("/jobs?limit=1").json()
    page.goto(f"{server.url}/#/jobs/{job['id']}")
    page.wait_for_selector(f'.cells[aria-rowcount="{n_cells + 1}"]')
    taken = [page.evaluate(_TIMED, action) for action in ACTIONS.values()]
    return ["{:.0f} ({:.0f})".format(*np.percentile(each, [50, 95])) for each in taken]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, takeover_seconds=15) as server,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        rows = [[f"{n:,}", *milliseconds(page, server, n)] for n in (50, 5000)]
    print(table(["Cells", *ACTIONS], rows))


if __name__ == "__main__":
    main()
