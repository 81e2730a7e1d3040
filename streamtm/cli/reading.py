"""The posts of the files on a command line."""

import sys
from collections.abc import Iterator, Sequence

from streamtm.cli.terminal import progress_bar, say
from streamtm.errors import StreamtmError
from streamtm.posts.decoder import Decoded, Decoder
from streamtm.posts.files import FileBatch, FileReader
from streamtm.settings.reading import FileSettings


class FilePosts:
    """Iterating gives batches of posts. It reports broken records, and shows progress."""

    def __init__(self, paths: Sequence[str], settings: FileSettings, *, progress: bool) -> None:
        self._reader = FileReader(paths, settings)
        self._decoder = Decoder(settings)
        self._progress = progress and not ("-" in paths and sys.stdin.isatty())
        self.post_count = 0
        self.broken_count = 0

    def __iter__(self) -> Iterator[Decoded]:
        return (decoded for _, decoded in self.with_records())

    def with_records(self) -> Iterator[tuple[FileBatch, Decoded]]:
        with progress_bar(self._reader.total_bytes, self._progress) as advance:
            for batch in self._reader:
                decoded = self._decoder.decode(batch.records, self._id_at, batch.format)
                for place, reason in decoded.broken:
                    say(f"{batch.where} {batch.numbers[place]}: {reason}")
                self.post_count += len(decoded.posts)
                self.broken_count += len(decoded.broken)
                yield batch, decoded
                advance(self._reader.bytes_read, f"{self.post_count:,} posts")
        if not self.post_count:
            raise StreamtmError("no posts in the input" + (": every record is broken" if self.broken_count else ""))

    def summary(self) -> str:
        return f"{self.post_count:,} posts" + (f", {self.broken_count:,} broken records" if self.broken_count else "")

    def _id_at(self, place: int) -> str:
        return str(self.post_count + self.broken_count + place + 1)
