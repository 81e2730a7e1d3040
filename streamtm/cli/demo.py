import sys
import time

from streamtm.cli.options import command
from streamtm.settings.local import DemoSettings

_STEP_POSTS = 50


@command(DemoSettings)
def demo(settings: DemoSettings) -> None:
    """Watch topics come and go in a made-up stream. It needs no broker and no download."""
    from rich.console import Console
    from rich.live import Live

    from streamtm.cli.outputs import local_run
    from streamtm.cli.signals import StopSignal
    from streamtm.cli.terminal import topics_table
    from streamtm.posts.made_up import made_up_posts

    if "window" not in settings.model_fields_set:  # short, so that stories are seen to fade
        settings = settings.model_copy(update={"window": max(500, settings.posts // 3)})
    posts = made_up_posts(settings.posts, settings.seed)
    watched = sys.stderr.isatty() and not settings.quiet
    with local_run(settings) as local:
        with Live(console=Console(stderr=True, quiet=not watched), transient=True) as live:
            for start in StopSignal().until_received(range(0, len(posts), _STEP_POSTS)):
                local.learn(posts[start : start + _STEP_POSTS])
                if watched:
                    live.update(topics_table(local.pipeline.snapshot(12), 12))
                    time.sleep(_STEP_POSTS / settings.rate if settings.rate else 0)
        local.finish("that was a made-up day in a harbour town; for your own posts, try `streamtm run FILE`")
