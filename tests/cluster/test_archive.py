import io
import tarfile

import pytest

from benchproof.cluster.archive import pack, unpack


def test_a_folder_arrives_with_its_links_and_modes(tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "é run").write_text("true")
    (source / "é run").chmod(0o755)
    (source / "link").symlink_to("/usr/bin")
    unpack(pack(source), copy := tmp_path / "a/copy")
    assert (copy / "é run").read_text() == "true" and (copy / "é run").stat().st_mode & 0o100
    assert str((copy / "link").readlink()) == "/usr/bin"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["../outside", "link/outside"])
def test_nothing_is_written_outside_the_folder(tmp_path, name):
    link, packed = tarfile.TarInfo("link"), io.BytesIO()
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo(name))
    with pytest.raises(OSError, match="cannot unpack"):
        unpack(packed.getvalue(), tmp_path / "folder")
    assert not (tmp_path / "outside").exists()
