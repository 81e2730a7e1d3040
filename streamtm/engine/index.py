"""Finds the posts of the window by their keys."""

from collections.abc import Sequence

from streamtm.engine.block import Block
from streamtm.posts.record import FAMILY_END


class Index:
    def __init__(self) -> None:
        self.blocks: dict[str, Block] = {}
        self._families: dict[str, str | set[str]] = {}  # most have one member, and a set takes 200 bytes

    def enter(self, keys: Sequence[str], block: Block) -> None:
        """Enter keys that it does not hold."""
        self.blocks.update(dict.fromkeys(keys, block))
        self.blocks.pop("", None)
        if FAMILY_END in "".join(keys):
            for key in keys:
                family, is_member, _ = key.rpartition(FAMILY_END)
                if is_member and (members := self._families.setdefault(family, key)) != key:
                    if isinstance(members, str):
                        self._families[family] = {members, key}
                    else:
                        members.add(key)

    def enter_stored(self, block: Block) -> list[tuple[str, Block]]:
        """Two workers may each have taken a post with one key. The later is entered; return the earlier."""
        earlier = []
        held = {key: self.blocks[key] for key in self.blocks.keys() & block.keys}
        self.enter(block.keys, block)
        for key, other in sorted(held.items()):
            first, self.blocks[key] = sorted((block, other), key=lambda one: (one.stamp_of(key), one.lane))
            earlier.append((key, first))
        return earlier

    def drop(self, keys: Sequence[str], block: Block) -> None:
        blocks = self.blocks
        for key in keys:
            if blocks.get(key) is block:
                del blocks[key]
        if self._families:
            for key in keys:
                family, _, _ = key.rpartition(FAMILY_END)
                members = None if key in blocks else self._families.get(family)
                if members == key or members == {key}:
                    del self._families[family]
                elif isinstance(members, set):
                    members.discard(key)

    def named_by(self, name: str) -> list[str]:
        """Return the keys that are this name, or of its family."""
        members = self._families.get(name, ())
        return [name] * (name in self.blocks) + ([members] if isinstance(members, str) else sorted(members))
