"""A compact table of texts, for millions of URLs."""

from collections.abc import Iterable

from xxhash import xxh3_128_digest


class DigestTable:
    """Maps texts, known by 80 bits of a hash, to short values.

    16 bits choose a bucket, and a bucket is one byte string of the other 64 bits and the values.
    A `set` of integers would take six times the memory. Stored state holds these buckets, so the
    hash and the layout cannot change without a new version of that format.
    """

    def __init__(self, buckets: dict[bytes, bytes] | None = None) -> None:
        self.buckets = buckets or {}

    def __contains__(self, text: str) -> bool:
        return self.get_all([text], 0)[0] is not None

    def add(self, text: str) -> bool:
        """Whether `text` is new."""
        return not self.add_all([text], [b""])

    def add_all(self, texts: Iterable[str], values: Iterable[bytes]) -> list[tuple[int, bytes]]:
        """Store each new text with its value. For the others: the position and the older value."""
        buckets, known = self.buckets, []
        digests = map(xxh3_128_digest, map(str.encode, texts))
        for position, (digest, value) in enumerate(zip(digests, values, strict=True)):
            slot, tag = digest[:2], digest[8:]
            bucket = buckets.get(slot, b"")
            if (at := bucket.find(tag)) < 0:
                buckets[slot] = bucket + (tag + value)
            else:
                known.append((position, bucket[at + 8 : at + 8 + len(value)]))
        return known

    def get_all(self, texts: Iterable[str], size: int) -> list[bytes | None]:
        """The value of each text, which is `size` bytes long, or None."""
        bucket_of = self.buckets.get
        values: list[bytes | None] = []
        for digest in map(xxh3_128_digest, map(str.encode, texts)):
            bucket = bucket_of(digest[:2], b"")
            at = bucket.find(digest[8:]) + 8
            values.append(bucket[at : at + size] if at >= 8 else None)
        return values

    def put(self, text: str, value: bytes | None, size: int) -> None:
        """Change the value of a text that is there; with None, remove the text."""
        digest = xxh3_128_digest(text.encode())
        before, tag, after = self.buckets[digest[:2]].partition(digest[8:])
        self.buckets[digest[:2]] = before + (b"" if value is None else tag + value) + after[size:]
