"""Shared memory that has no name in the file system, so that it ends with its last process."""

import mmap
import os
import secrets
import sys

Handle = int | str  # a descriptor that children inherit; on Windows, a name


def create(size_bytes: int) -> Handle:
    """Pages cost nothing until they are written."""
    name = f"gazeflow-{secrets.token_hex(8)}"
    if sys.platform == "win32":
        return name  # the first `attach` creates it
    if hasattr(os, "memfd_create"):  # not bound by a container's small /dev/shm
        descriptor = os.memfd_create(name)
    else:
        import _posixshmem

        descriptor = _posixshmem.shm_open(f"/{name}", os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
        _posixshmem.shm_unlink(f"/{name}")
    os.ftruncate(descriptor, size_bytes)
    return int(descriptor)


def attach(handle: Handle, size_bytes: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size_bytes, tagname=str(handle))
    return mmap.mmap(int(handle), size_bytes)


def descriptors(handle: Handle) -> tuple[int, ...]:
    return (handle,) if isinstance(handle, int) else ()
