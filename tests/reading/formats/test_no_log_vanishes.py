"""Each file of a folder or an archive is read, refused by name, or named in a note."""

import gzip
import io
import tarfile
import uuid
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fdaselect as fs

LOG = b"t,x,y\n" + b"".join(b"%d,%d,%d\n" % (k, k * k, -k) for k in range(40))
DAYS = ["day01", "day02", "day03"]


def tar_of(mode="w", links=()):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=mode) as archive:
        for day in DAYS:
            (member := tarfile.TarInfo(f"{day}.csv")).size = len(LOG)
            archive.addfile(member, io.BytesIO(LOG))
        for name, kind, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return stream.getvalue()


def zip_of(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.fixture
def ids_in(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return list(fs.read_curves(tmp_path / name, **options).ids)

    return read


@pytest.mark.parametrize("cut", [1024, 1124, 2048, 2500])
def test_a_tar_that_is_cut_at_or_inside_a_header_is_refused(cut, ids_in):
    with pytest.raises(fs.InputError, match=r"logs.tar: It breaks off after 'day0[12].csv'"):
        ids_in("logs.tar", tar_of()[:cut])


def test_linked_members_are_read_and_dead_links_refused(ids_in, tmp_path):
    links = [("hard.csv", tarfile.LNKTYPE, "day01.csv"), ("soft.csv", tarfile.SYMTYPE, "day02.csv")]
    assert ids_in("a.tar", tar_of(links=links)) == [*DAYS, "hard", "soft"]
    with pytest.raises(fs.InputError, match=r"dead.csv: It is a link"):
        ids_in("b.tar", tar_of(links=[("dead.csv", tarfile.SYMTYPE, "../elsewhere.csv")]))
    (link := zipfile.ZipInfo("soft.csv")).external_attr = 0o120777 << 16
    assert ids_in("c.zip", zip_of({"day01.csv": LOG, link: "day01.csv"})) == ["day01", "soft"]
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "day01.csv").write_bytes(LOG)
    (tmp_path / "logs" / "day02.csv").symlink_to("absent.csv")
    with pytest.raises(fs.InputError, match=r"day02.csv: It is a link"):
        fs.read_curves(tmp_path / "logs")


def test_archives_within_archives(ids_in):
    inner = {f"{day}.zip": zip_of({f"{day}.csv": LOG}) for day in DAYS}
    assert ids_in("logs.zip", zip_of(inner | {"day04.csv": LOG})) == [*DAYS, "day04"]
    nested = zip_of({"a.csv": LOG})
    for _ in range(4):
        nested = zip_of({"a.zip": nested})
    with pytest.raises(fs.InputError, match="Too many archives within each other"):
        ids_in("deep.zip", nested)


def test_other_compressions(ids_in):
    assert ids_in("logs.tbz2", tar_of("w:bz2")) == DAYS
    assert ids_in("logs.txz", tar_of("w:xz")) == DAYS
    assert ids_in("logs.tar.zst", pa.compress(tar_of(), "zstd", asbytes=True)) == DAYS
    assert ids_in("day.csv.zst", pa.compress(LOG, "zstd", asbytes=True)) == ["day"]
    members = {"day01.csv": LOG, "day04.gz": gzip.compress(LOG)}
    assert ids_in("logs.zip", zip_of(members)) == ["day01", "day04"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("day02.csv.gz", gzip.compress(LOG)[:-30]),
        ("day02.csv.zst", pa.compress(LOG, "zstd", asbytes=True)[:-30]),
        ("day02.xlsx", b"PK\x03\x04"),
        ("day02.gz", gzip.compress(bytes(range(256)) * 9)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_damaged_file_among_others_of_another_format(name, content, tmp_path):
    pd.read_csv(io.BytesIO(LOG)).to_parquet(tmp_path / "day01.parquet")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(fs.InputError, match=name):
        fs.read_curves(tmp_path)


def test_what_lies_beside_a_single_log_in_an_archive_is_named(tmp_path, note_on):
    members = {"day01.csv": LOG, "day02.fdr": LOG, "none.zip": zip_of({})}
    (tmp_path / "logs.zip").write_bytes(zip_of(members))
    curves = fs.read_curves(tmp_path / "logs.zip")
    assert note_on(curves, "no recordings").ids == ("logs/day02.fdr", "logs/none.zip")


def test_backslashes_and_a_subfolder_as_the_target(tmp_path):
    names = ["logs\\fine\\", "logs\\fine\\a.csv", "logs\\faulty\\b.csv", "logs\\fine\\c.csv"]
    (tmp_path / "logs.zip").write_bytes(zip_of({n: LOG * n.endswith("v") for n in names}))
    data = fs.read_dataset(tmp_path / "logs.zip", target="state", subfolders=["state"])
    assert data.y.to_dict() == {"a": "fine", "b": "faulty", "c": "fine"}


def test_uuids_as_ids_and_offsets_as_zones(tmp_path):
    ids = [uuid.UUID(int=k) for k in (1, 1, 2, 2)]
    columns = {"flight": pa.array([each.bytes for each in ids], pa.uuid()), "x": [1, 2, 3, 5]}
    columns["time"] = pa.array([0, 1000, 0, 1000], pa.timestamp("ms", "+02:00"))
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    curves = fs.read_curves(tmp_path / "a.parquet")
    assert list(curves.ids) == [str(ids[0]), str(ids[2])]
    assert curves.values_of("x").tolist() == [[1, 2], [3, 5]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_fleet_file_as_windows_saves_it(encoding, table, tmp_path):
    (tmp_path / "fleet.toml").write_text('only = ["température"]  # en °C\r\n', encoding)
    assert fs.read_curves(table, config=tmp_path / "fleet.toml").names == ["température"]
