"""The report of 300 cycles: its size, and how long Chromium takes over it."""

import statistics

import browsers
from benchmark import loads
from benchmark.measure import run

# Milliseconds until the frame after the next has begun, and so the last one is painted.
PAINTED = "return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() - start))));"
FILTER = """
const start = performance.now(), seat = document.querySelector("[name=seat]");
seat.value = "Sponsor 1";
seat.dispatchEvent(new Event("input", { bubbles: true }));
"""


def figures(bench, times):
    repo = loads.many_cycles(bench, "status")
    command = bench.xtask(repo, "report", "--output", "report.html")
    making = statistics.median(run(command)[1]["wall"] for _ in range(times))
    file, opening, filtering = repo.root / "report.html", [], []
    with browsers.started("chromium") as browser:
        for _ in range(times):
            opening.append(browser.open(file).script(f"const start = 0; {PAINTED}"))
            filtering.append(browser.script(FILTER + PAINTED))
    seconds = (making, *(statistics.median(taken) / 1000 for taken in (opening, filtering)))
    return f"{file.stat().st_size / 2**20:.1f} MiB", *(f"{figure:.2f} s" for figure in seconds)
