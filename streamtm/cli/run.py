import sys
import time

from streamtm.cli.options import command, files_argument
from streamtm.settings.local import RunSettings


@command(RunSettings, files_argument)
def run(settings: RunSettings, files: tuple[str, ...]) -> None:
    """Stream files through a model, and print each post's topic.

    A file holds JSON Lines, a JSON array, CSV or plain lines of text, gzipped or not; - is standard
    input. Assignments go to standard output, one a line, in the order of the input.
    """
    from streamtm.cli.reading import FilePosts

    progress = not (settings.quiet or sys.stdout.isatty())
    source = FilePosts(files, settings, progress=progress, deletions_suffice=settings.state is not None)

    from streamtm.cli.outputs import local_run, print_assignments
    from streamtm.cli.signals import StopSignal
    from streamtm.errors import StreamtmError

    with local_run(settings, settings.state, files) as local:
        stop, started = StopSignal(), time.monotonic()
        try:
            for decoded in stop.until_received(source):
                print_assignments(local.learn(decoded.items, source.expected_posts), decoded.copied)
                local.save(if_due=True)
        except StreamtmError:
            if source.post_count or source.deletion_count:
                local.keep_results()  # a damaged file must not cost the posts before the damage
            raise
        local.finish(f"{source.summary()} in {time.monotonic() - started:.1f} s")
    if stop.received:
        sys.exit(128 + stop.received)
    if local.page_url:
        from streamtm.cli.display import stay_for_the_reader

        stay_for_the_reader(local.page_url)
