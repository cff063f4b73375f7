"""Track a folder of videos: on every core or on a Dask cluster, and only those not yet done."""

import hashlib
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from gazeflow.errors import UserError
from gazeflow.launch import COMMAND, failure
from gazeflow.storage import replacing

VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}
_RECEIPTS = ".tracked"
_CONNECT_S = 10


class Task(NamedTuple):
    video: Path
    table: Path
    profile: Path | None
    receipt: Path  # holds the fingerprint once the table is whole
    fingerprint: str  # of all that decides the table

    @property
    def done(self) -> bool:
        whole = self.table.exists() and self.receipt.exists()
        return whole and self.receipt.read_text() == self.fingerprint

    def arguments(self, options: Sequence[str]) -> list[str]:
        profile = f"--profile={self.profile}" if self.profile else "--no-profile"
        return [*options, profile, f"-o{self.table}", str(self.video)]


def videos_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES)
    return sorted(path for path in found if path.name[0] != "." and not path.is_dir())


def plan(
    folder: Path, output: Path, profile: Path | None, *, beside: bool, graph: bytes
) -> list[Task]:
    """With `beside`, each video takes the profile that lies with it."""
    videos = videos_in(folder := folder.absolute())
    namesakes = Counter(str(video.with_suffix("")).casefold() for video in videos)
    tasks = []
    for video in videos:
        unique = namesakes[str(video.with_suffix("")).casefold()] == 1
        name = f"{(video.with_suffix('') if unique else video).relative_to(folder)}.gaze.csv"
        own = _profile_beside(video, folder) if beside else profile and profile.absolute()
        stats = [path.stat() for path in (video, own) if path and path.exists()]
        inputs = repr([(stat.st_size, stat.st_mtime_ns) for stat in stats]).encode()
        receipt = output / _RECEIPTS / hashlib.sha256(name.encode(errors="replace")).hexdigest()
        fingerprint = hashlib.sha256(graph + inputs).hexdigest()
        tasks.append(Task(video, output.absolute() / name, own, receipt, fingerprint))
    return tasks


def _profile_beside(video: Path, top: Path) -> Path | None:
    """Return the profile of the video's name, or else the only one in the nearest folder."""
    if (namesake := video.with_suffix(".profile")).exists():
        return namesake
    for relative in video.relative_to(top).parents:
        found = [path for path in (top / relative).glob("*.profile") if path.name[0] != "."]
        if found:
            owners = (found[0].with_suffix(suffix) for suffix in VIDEO_SUFFIXES)
            return found[0] if len(found) == 1 and not any(map(Path.exists, owners)) else None
    return None


def track(
    tasks: Sequence[Task], options: Sequence[str], jobs: int, scheduler: str | None, folder: Path
) -> Iterator[tuple[Task, str | None]]:
    """Yield each task as it ends, with its error if it failed. Relative paths start at `folder`."""
    calls = [(task.arguments(options), str(folder)) for task in tasks]
    for number, error in _on_cluster(calls, scheduler) if scheduler else _here(calls, jobs):
        if not error:
            with replacing(tasks[number].receipt) as file:
                file.write(tasks[number].fingerprint.encode())
        yield tasks[number], error


def track_one(arguments: list[str], folder: str) -> str | None:
    """A process of its own, so that a video that crashes its decoder harms no other."""
    command = [*COMMAND, "track", *arguments]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    unexplained = f"Tracking ended with code {done.returncode}."
    return str(failure(done.stderr, unexplained)) if done.returncode else None


def _here(calls: list[tuple[list[str], str]], jobs: int) -> Iterator[tuple[int, str | None]]:
    pool = ThreadPoolExecutor(jobs)
    try:
        numbers = {pool.submit(track_one, *call): n for n, call in enumerate(calls)}
        for future in as_completed(numbers):
            yield numbers[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(
    calls: list[tuple[list[str], str]], address: str
) -> Iterator[tuple[int, str | None]]:
    try:
        import distributed
    except ImportError:
        raise UserError("--scheduler needs Dask. Install gazeflow's `cluster` extra.") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_S)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        numbers = {client.submit(track_one, *call, pure=False): n for n, call in enumerate(calls)}
        for future, result in distributed.as_completed(
            numbers, with_results=True, raise_errors=False
        ):
            finished = future.status == "finished"
            yield (
                numbers[future],
                result if finished else f"The cluster failed: {future.exception()}",
            )
