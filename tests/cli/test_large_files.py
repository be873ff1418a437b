"""Files that claim or inflate to far more than they hold, and what happens in the course of long reads and writes."""

import gzip
import os
import pty
import select
import signal
import struct
import subprocess
import time
import zlib
from contextlib import suppress
from pathlib import Path

import h5py
import pytest
from reference import load, positive_definite, save

BANNER = b"%%MatrixMarket matrix coordinate real general\n"


def bomb(start, line):
    """Four gigabytes in a few megabytes, since gzip members may follow each other."""
    return lambda path: path.write_bytes(gzip.compress(start) + gzip.compress(line * (4_000_000 // len(line))) * 1000)


def chunk_bomb(path):
    save(path, positive_definite(40), {"chunks": (1 << 17,), "maxshape": (None,), "compression": "gzip"})
    packer = zlib.compressobj()
    first, more = (packer.compress(bytes(4_000_000)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    with h5py.File(path, "a") as file:
        file["values"].id.write_direct_chunk((0,), first + more * 1000)


def huge_chunk(path):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("v", (4,), "f8", chunks=(1 << 28,), maxshape=(None,), compression="gzip")
        dataset.id.write_direct_chunk((0,), zlib.compress(bytes(32)))


def having(content):
    return lambda path: path.write_bytes(content)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (bomb(b"", b"\0"), "has a line of more than"),
        (bomb(BANNER, b"% comment\n"), "blanks or comments"),
        (bomb(BANNER + b"9 9 9\n", b"\n"), "blanks or comments"),
        (bomb(BANNER + b"9 9 9\n", b"1 1 1\n"), "line 2: promises 9 entries, but the file has more"),
        (bomb(BANNER + b"9 9 666666000\n", b"1 1 1\n"), "bytes of gzip"),
        (bomb(BANNER + b"%%AMGX rhs\n9999 9999 0\n", b"1 " * 99999 + b"\n"), "promises 10000 numbers"),
        (chunk_bomb, "chunk at element 0"),
        (huge_chunk, "in chunks of 2147483648 bytes"),
        (having(BANNER + b"9 9 1000000000000\n1 1 1\n"), "line 3: the file ends after 1"),
        (having(struct.pack(">4q", 1211216, 10**12, 10**12, 10**12)), "claims 1000000000000 row lengths"),
    ],
)
def test_a_false_promise_costs_neither_time_nor_memory(halosolve, tmp_path, make, cause):
    make(tmp_path / "input")
    with halosolve.start("solve", "input", stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2
    assert message.startswith("halosolve: input: ") and cause in message
    # Processor time, which a busy machine does not stretch.
    assert usage.ru_utime < 2
    assert usage.ru_maxrss < 600_000  # kB; CUDA's libraries alone take 250 MB


def stop_when(process, ready):
    """Lets the process run in short steps, and leaves it stopped once ready() holds. False if it ends first."""
    while process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        with suppress(OSError):
            if ready():
                return True
        process.send_signal(signal.SIGCONT)
        time.sleep(0.001)
    return False


@pytest.mark.parametrize("name", ["out.h5", "out.mtx"])
def test_a_kill_leaves_the_earlier_file(halosolve, tmp_path, name):
    def half_written():
        return any(path.stat().st_size > 0 for path in tmp_path.glob(".halosolve-*"))

    for _ in range(5):  # a busy machine may let the moment pass
        (tmp_path / name).write_text("earlier")
        with halosolve.start("convert", "gallery:poisson7:60", name, stdout=subprocess.DEVNULL) as process:
            stop_when(process, half_written)
            process.kill()
        if half_written():
            break
    assert half_written()
    assert (tmp_path / name).read_text() == "earlier"


def test_a_long_read_shows_a_bar_on_a_terminal(halosolve, tmp_path):
    path, count = tmp_path / "a.mtx", 5_000_000
    path.write_bytes(BANNER + b"1 1 %d\n" % count + b"1 1 1\n" * count)

    def within_the_entries():
        links = [link for link in Path(f"/proc/{process.pid}/fd").iterdir() if link.resolve() == path]
        return any(int((link.parents[1] / "fdinfo" / link.name).read_text().split()[1]) > 200_000 for link in links)

    screen, terminal = pty.openpty()
    for _ in range(5):
        with halosolve.start("convert", "a.mtx", "a.h5", stdout=subprocess.DEVNULL, stderr=terminal) as process:
            stop_when(process, within_the_entries)
            time.sleep(0.6)
            process.send_signal(signal.SIGCONT)
        if select.select([screen], [], [], 0.1)[0]:
            break
    os.close(terminal)
    shown = os.read(screen, 65536)
    os.close(screen)
    assert b"% reading" in shown and shown.endswith(b"\r\x1b[K")
    assert load(tmp_path / "a.h5")[0, 0] == count


def test_text_that_outgrows_a_ranks_memory_is_written_the_same(halosolve, tmp_path):
    """The second rank has over 16 MiB, which wait in a scratch file."""
    for ranks in (1, 2):
        halosolve.text("convert", "gallery:diffusion:64", f"{ranks}.mtx", ranks=ranks)
    text = (tmp_path / "1.mtx").read_bytes()
    assert len(text) > 40 << 20
    assert (tmp_path / "2.mtx").read_bytes() == text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1.mtx", "1_b.mtx", "2.mtx", "2_b.mtx"]
