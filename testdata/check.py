#!/usr/bin/env python3
"""Strict, independent reader for .rpak, .rayzr, .fores pairs and .foindex.

It accepts only what gamepak should WRITE, which is stricter than what gamepak must read.
It decodes with C zlib and libzstd. It holds the pack in memory and hashes about 10 MB/s.

    check.py PACK          print "sha256  path" per entry; Pack.patch.fores is applied if present
    check.py X.foindex     check the cache against the packs beside it, then print the same
    check.py PACK --recover   let a patch be torn or stale, and let bytes follow an rpak's or rayzr's index
"""
from __future__ import annotations

import ctypes
import hashlib
import os
import struct
import sys
import zlib
from typing import Callable, TypeVar

T = TypeVar("T")
Files = dict[str, bytes]
Catalog = dict[str, tuple[int, int, int, int, int, int]]
Decompress = Callable[[bytes, int], bytes]

SEED = 0xCBF29CE484222325


class Invalid(Exception):
    pass


def need(ok: object, why: str) -> None:
    if not ok:
        raise Invalid(why)


def fnv(data: bytes, h: int = SEED) -> int:
    for b in data:
        h = (h ^ b) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return h


def slurp(path: str) -> bytes:
    with open(path, "rb") as f:
        return f.read()


def inflate(blob: bytes, size: int) -> bytes:
    d = zlib.decompressobj()
    out = d.decompress(blob, size + 1)
    need(d.eof and not d.unused_data and len(out) == size, "not exactly one zlib stream of the declared size")
    return out


def unzstd(blob: bytes, size: int) -> bytes:
    lib = ctypes.CDLL("libzstd.so.1")
    lib.ZSTD_findFrameCompressedSize.restype = lib.ZSTD_decompress.restype = ctypes.c_size_t
    n = ctypes.c_size_t(len(blob))
    rest = blob[lib.ZSTD_findFrameCompressedSize(blob, n):]
    skippable = len(rest) >= 8 and rest[0] >> 4 == 5 and rest[1:8] == b"\x2a\x4d\x18" + struct.pack("<I", len(rest) - 8)
    need(blob[:4] == b"\x28\xb5\x2f\xfd" and (skippable or not rest), "not one zstd frame, followed by at most one skippable frame")
    window = size if blob[4] & 0x20 else (8 + (blob[5] & 7)) << (7 + (blob[5] >> 3))
    need(window <= 128 << 20, "zstd window over 128 MiB")
    out = ctypes.create_string_buffer(size + 1)
    need(lib.ZSTD_decompress(out, ctypes.c_size_t(size + 1), blob, n) == size, "zstd frame does not give the declared size")
    return out.raw[:size]


def decode(blob: bytes, codec: int, size: int, decompress: Decompress) -> bytes:
    need(codec in (0, 1), "unknown codec")
    need(size < 1 << 31, "too large for this checker")
    need(codec or len(blob) == size, "stored and decoded sizes differ")
    return decompress(blob, size) if codec else blob


def extent(data: bytes, offset: int, size: int, begin: int, end: int) -> bytes:
    need(begin <= offset and offset + size <= end <= len(data), "extent out of bounds")
    return data[offset:offset + size]


def canonical(raw: bytes) -> str:
    path = raw.decode()
    need(not set(path) & set("\\\0") and not {"", ".", ".."} & set(path.split("/")), f"path {path!r} is not canonical")
    return path


def tree(files: dict[str, T]) -> dict[str, T]:
    for path in files:
        need(path[1:3] != ":/", f"{path} is absolute on Windows")
        while path := path.rpartition("/")[0]:
            need(path not in files, f"{path} is both a file and a folder")
    return files


def table(data: bytes, index: bytes, count: int, end: int, length: str, record: str, decompress: Decompress, crc_optional: bool) -> Files:
    files, at = {}, 0
    for _ in range(count):
        (n,) = struct.unpack_from(length, index, at)
        at += struct.calcsize(length) + n
        path = canonical(index[at - n:at])
        offset, stored, size, codec, crc = struct.unpack_from(record, index, at)
        at += struct.calcsize(record)
        need(path not in files, "duplicate path")
        files[path] = decode(extent(data, offset, stored, 32, end), codec, size, decompress)
        need(crc == zlib.crc32(files[path]) or crc_optional and crc == 0, f"{path}: CRC mismatch")
    need(at == len(index), "bytes after the last index entry")
    return tree(files)


def read_rpak(data: bytes, recover: bool = False) -> Files:
    magic, version, flags, at, stored, size, zero = struct.unpack_from("<4sIIQIII", data)
    need((magic, version, zero) == (b"RPAK", 2, 0) and flags < 2, "bad header")
    need(recover or at + stored == len(data), "the index does not end the file")
    index = decode(extent(data, at, stored, 32, len(data)), flags, size, unzstd)
    return table(data, index[4:], struct.unpack_from("<I", index)[0], at, "<I", "<QQQII", unzstd, True)


def read_rayzr(data: bytes, recover: bool = False) -> Files:
    magic, version, count, at, size, flags = struct.unpack_from("<4sIIQQI", data)
    need(magic in (b"RYZ1", b"ORE1") and (version, flags) == (1, 0), "bad header")
    need(recover or at + size == len(data), "the index does not end the file")
    return table(data, extent(data, at, size, 32, len(data)), count, at, "<H", "<QQQBI", inflate, False)


def catalog(index: bytes, count: int, content_hash: int, regions: list[tuple[int, int]]) -> Catalog:
    """Return {path: (offset, stored, size, codec, source, hash)}."""
    entries, last, h = {}, b"", fnv(struct.pack("<I", count))
    need(count * 48 <= len(index), "catalog too small")
    for i in range(count):
        at, n, offset, stored, size, codec, source, digest = struct.unpack_from("<IIQQQIIQ", index, 48 * i)
        raw = extent(index, at, n, 48 * count, len(index))
        need(raw > last and b":" not in raw, "paths not sorted, unique and free of colons")
        need(source < len(regions) and codec < 2 and (codec or stored == size), "bad source, codec or sizes")
        need(regions[source][0] <= offset and offset + stored <= regions[source][1], "extent out of bounds")
        entries[canonical(raw)] = (offset, stored, size, codec, source, digest)
        last, h = raw, fnv(struct.pack("<IQQ", n, size, digest) + raw, h)
    need(h == content_hash, "ContentHash mismatch")
    return tree(entries)


def checksummed(block: bytes) -> bool:
    return struct.pack("<Q", fnv(block[:-8])) == block[-8:]


def last_commit(patch: bytes, pack_hash: int, base_region: tuple[int, int]) -> tuple[Catalog, int, int] | None:
    if patch[:24] != struct.pack("<4sHHQQ", b"FORP", 2, 0, pack_hash, 0) or not checksummed(patch[:32]):
        return None
    at = len(patch)
    while (at := patch.rfind(struct.pack("<4sHHQ", b"FORT", 2, 0, pack_hash), 32, at + 15)) >= 0:
        try:
            content, offset, stored, size, end, codec, count, digest = struct.unpack_from("<QQQQQIIQ", patch, at + 16)
            need(end == at + 80 <= len(patch) and checksummed(patch[at:end]) and offset + stored == at, "footer")
            blob = extent(patch, offset, stored, 32, at)
            need(fnv(blob) == digest, "catalog checksum")
            return catalog(decode(blob, codec, size, inflate), count, content, [base_region, (32, offset)]), digest, end
        except (Invalid, struct.error, zlib.error):
            pass
    return None


def read_pair(path: str, recover: bool = False) -> tuple[Files, Catalog, tuple[int, ...]]:
    """Return (files, catalog entries, (PackHash, patch catalog checksum, committed size))."""
    base, patch_path = slurp(path), path.removesuffix(".fores") + ".patch.fores"
    magic, major, minor, pack_hash, at, stored, size, codec, count, begin, length, content = struct.unpack_from("<4sHHQQQQIIQQQ", base)
    need((magic, major, minor, begin) == (b"FORS", 2, 0, 80) and checksummed(base[:80]), "bad header")
    need(at == 80 + length and at + stored == len(base), "bad extents")
    need(fnv(base[80:]) == pack_hash, "PackHash mismatch")
    entries = catalog(decode(base[at:], codec, size, inflate), count, content, [(80, at)])
    patch = slurp(patch_path) if os.path.exists(patch_path) else b""
    entries, *commit = last_commit(patch, pack_hash, (80, at)) or (entries, 0, 0)
    need(recover or commit[1] == len(patch), "the patch does not end in a valid commit for this base")
    files = {}
    for name, (offset, stored, size, codec, source, digest) in entries.items():
        files[name] = decode((base, patch)[source][offset:offset + stored], codec, size, inflate)
        need(fnv(files[name]) == digest, f"{name}: FileContentHash mismatch")
    return files, entries, (pack_hash, *commit)


def read_foindex(path: str) -> Files:
    data = slurp(path)
    magic, major, minor, list_hash, at, stored, size, codec, count, packs = struct.unpack_from("<4sHHQQQQIII", data)
    need((magic, major, minor) == (b"FOIX", 2, 0) and data[52:64] == bytes(12) and checksummed(data[:72]), "bad header")
    index = decode(extent(data, at, stored, 72, len(data)), codec, size, inflate)
    pool, h, files, want, got = 32 * packs + 56 * count, SEED, {}, {}, []
    for i in range(packs):
        at, n, *identity = struct.unpack_from("<IIQQQ", index, 32 * i)
        name = extent(index, at, n, pool, len(index))
        pack_files, entries, actual = read_pair(os.path.join(os.path.dirname(path), name.decode() + ".fores"))
        need(tuple(identity) == actual, f"stale for {name.decode()}")
        h = fnv(name + struct.pack("<QQQ", *identity), h)
        files |= pack_files
        want |= {p.encode(): (i, c, o, s, d, digest, source, 0) for p, (o, s, d, c, source, digest) in entries.items()}
    for i in range(count):
        at, n, *record = struct.unpack_from("<IIIIQQQQII", index, 32 * packs + 56 * i)
        got.append((extent(index, at, n, pool, len(index)), tuple(record)))
    need(h == list_hash, "PackListHash mismatch")
    need(got == sorted(want.items()), "entries are not the sorted merge of the packs")
    return files


def read(path: str, recover: bool = False) -> Files:
    """Return {path: bytes} for any supported file."""
    data = slurp(path)
    size = int.from_bytes(data[-16:-8], "little")
    if data[-8:-4] == b"RPAK" and 32 <= size <= len(data) - 16:
        return read_rpak(data[-16 - size:-16])
    if data[-8:] == b"RAYZRAPP":
        host, size, font = struct.unpack("<QQQ", data[-32:-8])
        if host + size + font == len(data) - 32:
            return read_rayzr(data[host:host + size])
    if data[:4] == b"FORS":
        return read_pair(path, recover)[0]
    if data[:4] == b"FOIX":
        return read_foindex(path)
    return read_rpak(data, recover) if data[:4] == b"RPAK" else read_rayzr(data, recover)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--recover"]):
        sys.exit(__doc__)
    try:
        for name, content in sorted(read(sys.argv[1], len(sys.argv) == 3).items()):
            print(hashlib.sha256(content).hexdigest(), name, sep="  ")
    except (Invalid, struct.error, zlib.error, UnicodeDecodeError, OSError) as e:
        sys.exit(f"{sys.argv[1]}: invalid: {e}")
