"""Damage that HDF5 itself would crash on, loop on, or read as other numbers, and sound files that resemble it."""

import random
import re
import struct

import h5py
import numpy as np
import pytest
from reference import load, positive_definite, put, save, vector

A = positive_definite(40)
GZIP = {"chunks": (16,), "compression": "gzip", "shuffle": True}

# Byte patterns that find a structure; offsets from them follow the HDF5 File Format Specification.
HEAP = b"GCOL\1"
CHUNK_INDEX = b"TREE\1"
FLOAT64 = bytes.fromhex("11203f00 08000000 0000 4000 340b0034 ff030000")
INT32 = bytes.fromhex("10080000 04000000 0000 2000")
CHUNK_SHAPE = struct.pack("<II", A.nnz, 8)


def flip(path, at, bits):
    data = bytearray(path.read_bytes())
    data[at] ^= bits
    path.write_bytes(data)


def assert_reads_back(halosolve, ranks=1):
    halosolve.text("convert", "a.h5", "copy.h5", ranks=ranks)
    assert (load(halosolve.directory / "copy.h5") != A).nnz == 0


# A second cause is the wording of HDF5 1.14, which finds that damage by itself.
@pytest.mark.parametrize(
    ("storage", "pattern", "offset", "bits", "cause"),
    [
        pytest.param({}, HEAP, 12, 0x01, "heap", id="collection size"),
        pytest.param({}, HEAP, 16, 0x01, "heap", id="object index"),
        pytest.param({}, HEAP, 24, 0x10, "heap", id="object size"),
        pytest.param({}, HEAP, 27, 0x40, "heap", id="huge object size"),
        pytest.param({}, FLOAT64, 15, 0x04, "values: has a number type", id="mantissa bits"),
        pytest.param({}, FLOAT64, 16, 0x01, "values: has a number type", id="exponent bias"),
        pytest.param({}, INT32, 9, 0x01, "number type|offset out of bounds", id="integer offset"),
        pytest.param(GZIP, INT32, 6, 0x6A, "number type|unused bits", id="integer size"),
        pytest.param(GZIP, b"shuffle\0", 8, 0x01, "shuffle", id="shuffle width"),
        pytest.param(GZIP, CHUNK_INDEX, 28, 0x02, "chunk at element 0", id="skipped filter"),
        pytest.param(GZIP, CHUNK_INDEX, 65, 0x40, "chunk at element", id="chunk position"),
        pytest.param({"chunks": (16,)}, CHUNK_INDEX, 65, 0x40, "chunk at element", id="plain chunk position"),
        pytest.param({"compression": "gzip"}, CHUNK_SHAPE, 2, 0x10, "chunk at|bad coordinate", id="chunk shape"),
    ],
)
def test_damaged_metadata_is_refused(halosolve, tmp_path, storage, pattern, offset, bits, cause):
    path = tmp_path / "a.h5"
    save(path, A, storage)
    flip(path, path.read_bytes().index(pattern) + offset, bits)
    message = halosolve.error("info", "a.h5", ranks=3 if storage else 1)
    assert message.startswith("halosolve: a.h5: ")
    assert re.search(cause, message)


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_heap_reference_is_refused(halosolve, tmp_path, seed):
    path = tmp_path / "a.h5"
    save(path, A)
    data, chance = path.read_bytes(), random.Random(seed)
    reference = data.index(struct.pack("<QI", data.index(HEAP), 1)) - 4  # the length, address and index
    flip(path, reference + chance.randrange(16), chance.randrange(1, 256))
    assert "heap" in halosolve.error("info", "a.h5")


def test_contiguous_arrays_are_found_behind_a_user_block(halosolve, tmp_path):
    halosolve.text("convert", "gallery:cloud:8", "plain.h5")
    with h5py.File(tmp_path / "plain.h5") as old, h5py.File(tmp_path / "block.h5", "w", userblock_size=1024) as new:
        new.attrs.update(old.attrs)
        new.update({name: old[name][:] for name in ["values", "indices_1", "pointers_to_1"]})
    norms = [halosolve.json("info", name, ranks=2)["frobenius"] for name in ["plain.h5", "block.h5"]]
    assert norms[0] == norms[1]


def test_the_metadata_that_halosolve_writes_has_checksums(halosolve, tmp_path):
    save(tmp_path / "a.h5", A, b=vector(40))
    halosolve.text("convert", "a.h5", "ours.h5")
    path = tmp_path / "ours.h5"
    data, chance = path.read_bytes(), random.Random(0)
    headers = [at for at in range(len(data)) if data.startswith(b"OHDR", at)]
    assert len(headers) == 6  # two groups and four datasets
    for at in headers:
        path.write_bytes(data)
        flip(path, at + chance.randrange(8, 100), chance.randrange(1, 256))
        assert "checksum" in halosolve.error("solve", "ours.h5")


@pytest.mark.parametrize(("user_block", "sizes"), [(512, (8, 8)), (0, (4, 4)), (1024, (8, 4)), (0, (4, 8))])
def test_the_heap_is_found_in_any_file(halosolve, tmp_path, user_block, sizes):
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_userblock(user_block)
    creation.set_sizes(*sizes)
    with h5py.File(h5py.h5f.create(bytes(tmp_path / "a.h5"), fcpl=creation)) as file:
        file.attrs["earlier"] = ["a", "long" * 2000, "", "odd length."]
        put(file, A)
    assert_reads_back(halosolve)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize(
    "storage", [{"chunks": (16,)}, GZIP | {"fletcher32": True}, {"compression": "gzip", "maxshape": (None,)}]
)
def test_sound_chunks_are_read(halosolve, tmp_path, libver, storage):
    with h5py.File(tmp_path / "a.h5", "w", libver=libver) as file:
        put(file, A, **storage)
    assert_reads_back(halosolve, ranks=3)


def test_a_chunk_may_skip_its_filters(halosolve, tmp_path):
    save(tmp_path / "a.h5", A, GZIP)
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file["values"].id.write_direct_chunk((0,), A.data[:16].tobytes(), filter_mask=3)
    assert_reads_back(halosolve)


@pytest.mark.parametrize("dtype", ["f2", ">f4", ">f8", np.longdouble, "u1", ">i2", bool, "c8"])
def test_standard_number_types_are_read(halosolve, tmp_path, dtype):
    values = np.array([1, 0, 3, 100]).astype(dtype)
    with h5py.File(tmp_path / "v.h5", "w") as file:
        file["v"] = values
    halosolve.text("convert", "v.h5", "copy.h5")
    assert np.array_equal(load(tmp_path / "copy.h5"), values)
