"""How long the page takes to answer, in headless Chromium, with a full history and full lists of events."""

import shutil
import statistics
import time
from collections.abc import Callable

import click
from playwright.sync_api import Page, sync_playwright

from tests.page.made import crowded_board, served

ROUNDS = 20


def milliseconds_of_work(page: Page, action: str, advance: Callable[[], None] | None = None) -> float:
    """The CPU time of the page's main thread for one action, with its layout and painting."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def worked() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    times = []
    for number in range(ROUNDS):
        before = worked()
        if advance:
            page.evaluate("() => { window.updated = changed(totals) }")
            advance()
        page.evaluate(f"async (number) => {{ {action}; await frame(); await frame(); }}", number)
        times.append(1000 * (worked() - before))
    session.detach()
    return statistics.median(times)


HELPERS = """
window.frame = () => new Promise(requestAnimationFrame);
window.changed = (element) => new Promise((done) => new MutationObserver(done).observe(element, {childList: true}));
"""
ACTIONS = {
    "a scroll step": "list.scrollTop += 120",
    "a new ranking": "orders.children[(number + 1) % 3].click()",
    "a key in the search": "search.value = `w${number}`; search.dispatchEvent(new Event('input'))",
}


@click.command(help=__doc__)
def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in (200, 2000):
            board, advance = crowded_board(count, 250)
            started = time.process_time()
            advance()
            size = len(board.view()[1])
            spent = 1000 * (time.process_time() - started)
            print(f"{count} topics: a view of {size / 1e6:.1f} MB, made in {spent:.0f} ms")
            page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
            page.add_init_script(HELPERS)
            page.goto(served(board))
            page.wait_for_selector(".row")
            print(f"  a new snapshot: {milliseconds_of_work(page, 'await updated', advance):.0f} ms")
            for name, action in ACTIONS.items():
                print(f"  {name}: {milliseconds_of_work(page, action):.0f} ms")
            page.close()


if __name__ == "__main__":
    main()
