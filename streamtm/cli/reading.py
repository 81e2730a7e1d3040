"""The posts of the files on a command line."""

import sys
from collections.abc import Iterator, Sequence

from streamtm.cli.log import say
from streamtm.cli.terminal import progress_bar
from streamtm.errors import StreamtmError
from streamtm.posts.decoder import Decoded
from streamtm.posts.files import FileBatch, FileReader
from streamtm.posts.lookout import Lookout
from streamtm.posts.record import Deletion
from streamtm.settings.reading import FileSettings

_MOST_REPORTS = 1000


class FilePosts:
    """Iterating gives batches of posts and deletions. It reports broken records, and shows progress."""

    def __init__(
        self, paths: Sequence[str], settings: FileSettings, *, progress: bool, deletions_suffice: bool = False
    ) -> None:
        """Input with no posts is an error, unless it has deletions and `deletions_suffice`."""
        self._reader = FileReader(paths, settings)
        self._progress = progress and not ("-" in paths and sys.stdin.isatty())
        self._deletions_suffice = deletions_suffice
        self._record_count = 0
        self.post_count = 0
        self.deletion_count = 0
        self.skipped_count = 0
        self.broken_count = 0

    def __iter__(self) -> Iterator[Decoded]:
        return (decoded for _, decoded in self.with_records())

    def with_records(self) -> Iterator[tuple[FileBatch, Decoded]]:
        lookout = Lookout()
        with progress_bar(self._reader.total_bytes, self._progress) as advance:
            for batch in self._reader:
                decoded = batch.decoder.decode(batch.records, self._id_at)
                self._count(batch, decoded)
                for warning in lookout.warnings(decoded):
                    say(warning)
                yield batch, decoded
                advance(self._reader.bytes_read, f"{self.post_count:,} posts")
        for warning in lookout.last_warnings():
            say(warning)
        if self.broken_count and self.broken_count == self._record_count:
            raise StreamtmError("no posts in the input: every record is broken")
        if not (self.post_count or (self.deletion_count and self._deletions_suffice)):
            raise StreamtmError("no posts in the input" + (f" ({self.summary()})" if self._record_count else ""))

    @property
    def expected_posts(self) -> int:
        """Going by the bytes so far. 0 for a pipe."""
        return self.post_count * (self._reader.total_bytes or 0) // max(1, self._reader.bytes_read)

    def summary(self) -> str:
        others = {
            "deletion": self.deletion_count,
            "skipped event": self.skipped_count,
            "broken record": self.broken_count,
        }
        counts = {"post": self.post_count} | {noun: count for noun, count in others.items() if count}
        return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())

    def _count(self, batch: FileBatch, decoded: Decoded) -> None:
        for place, reason in decoded.broken:
            self.broken_count += 1
            if self.broken_count <= _MOST_REPORTS:
                say(f"{batch.where} {batch.numbers[place]}: {reason}")
            elif self.broken_count == _MOST_REPORTS + 1:
                say("further broken records are only counted")
        self._record_count += len(batch.records)
        self.post_count += len(decoded.items) - decoded.deletions
        self.skipped_count += decoded.skipped
        if decoded.deletions:
            self.deletion_count += sum(isinstance(item, Deletion) and not item.silent for item in decoded.items)

    def _id_at(self, place: int) -> str:
        return str(self._record_count + place + 1)
