import time

from streamtm.cli.options import command, files_argument
from streamtm.settings.local import FitSettings


@command(FitSettings, files_argument)
def fit(settings: FitSettings, files: tuple[str, ...]) -> None:
    """Fit a model to whole files with many sweeps, and print each post's final topic.

    With --state the model is kept, for `predict` or for `run` to go on from.
    """
    from streamtm.cli.reading import FilePosts

    source = FilePosts(files, settings, progress=not settings.quiet)

    from streamtm.cli.outputs import local_run, print_assignments
    from streamtm.cli.terminal import progress_bar
    from streamtm.pipeline import BatchFit

    with local_run(settings, settings.state, files) as local:
        started, batch_fit, copied = time.monotonic(), BatchFit(local.pipeline), []
        for decoded in source:
            batch_fit.add(decoded.items)
            copied += decoded.copied
        with progress_bar(settings.sweeps, not settings.quiet) as advance:
            for sweep in range(1, settings.sweeps + 1):
                local.pipeline.engine.sweep()
                local.write_events()
                advance(sweep, f"sweep {sweep} of {settings.sweeps}")
        print_assignments(batch_fit.finish(), copied)
        local.write_events()
        local.finish(f"{source.summary()}, {settings.sweeps} sweeps in {time.monotonic() - started:.1f} s")
