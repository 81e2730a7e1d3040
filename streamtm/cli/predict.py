import sys

from streamtm.cli.options import command, files_argument
from streamtm.settings.local import PredictSettings
from streamtm.settings.model import ModelSettings


@command(PredictSettings, files_argument)
def predict(settings: PredictSettings, files: tuple[str, ...]) -> None:
    """Print each post's topic under a stored model, which learns nothing."""
    from streamtm.cli.reading import FilePosts

    source = FilePosts(files, settings, progress=not sys.stdout.isatty())

    from streamtm.cli.log import announce_compiling, say
    from streamtm.cli.outputs import print_assignments
    from streamtm.engine.folder import read_folder
    from streamtm.pipeline import Pipeline

    announce_compiling()
    model = ModelSettings.model_validate(settings.model_dump(include={"vectors", "stop_words"}, exclude_none=True))
    pipeline = Pipeline(model, read_folder(settings.state), say, events=False)
    for decoded in source:
        print_assignments(pipeline.predict(decoded.posts), decoded.copied)
