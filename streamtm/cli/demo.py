import os
import sys
import threading
import time

from streamtm.cli.log import logs_json
from streamtm.cli.options import command
from streamtm.settings.local import DemoSettings
from streamtm.settings.page import USUAL_ADDRESS

_STEP_POSTS = 50


@command(DemoSettings)
def demo(settings: DemoSettings) -> None:
    """Watch topics come and go in a made-up stream. It needs no broker and no download.

    On a terminal it opens the live page, which stays until Ctrl-C. Elsewhere it ends with the stream.
    """
    from rich.console import Console
    from rich.live import Live

    from streamtm.cli.display import stay_for_the_reader
    from streamtm.cli.outputs import local_run
    from streamtm.cli.signals import StopSignal
    from streamtm.cli.terminal import topics_table
    from streamtm.posts.made_up import made_up_posts

    watched = sys.stderr.isatty() and not settings.quiet and not logs_json()
    suited = {
        "window": max(500, settings.posts // 3),  # short, so that stories are seen to fade
        "watchlist": ["harbour", "north", "bay"],
        "page": USUAL_ADDRESS if watched else None,
    }
    settings = settings.model_copy(update={name: suited[name] for name in suited.keys() - settings.model_fields_set})
    posts = made_up_posts(settings.posts, settings.seed)
    with local_run(settings) as local:
        if watched and local.page_url and not settings.no_browser:
            _open_in_browser(local.page_url)
        stop = StopSignal()
        with Live(console=Console(stderr=True, quiet=not watched), transient=True) as live:
            for start in stop.until_received(range(0, len(posts), _STEP_POSTS)):
                local.learn(posts[start : start + _STEP_POSTS])
                if watched:
                    live.update(topics_table(local.snapshot(12), 12))
                if local.page_url and settings.rate:
                    time.sleep(_STEP_POSTS / settings.rate)
        hint = "for your own posts, try `streamtm run FILE`" if local.page_url else "a terminal or --page shows it live"
        local.finish(f"that was a made-up day in a harbour town; {hint}")
    if local.page_url and not stop.received:
        stay_for_the_reader(local.page_url)


def _open_in_browser(url: str) -> None:
    import webbrowser

    # Without a desktop, Python would start a text browser over the table.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # some browsers do not return
