"""Overlap the making of items with their use."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
_BATCH = 4


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """Make the next few items in another thread while these are being used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(items, _BATCH))
        while batch := coming.result():
            coming = thread.submit(list, islice(items, _BATCH))
            yield from batch
