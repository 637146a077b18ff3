"""Tiny packages in a local folder, for the real installers."""

import io
import json
import tarfile
import zipfile


def wheel(index, name, version, printed=None, platform="any"):
    """In a folder that serves as an index. Importing it prints its version."""
    (folder := index / name).mkdir(parents=True, exist_ok=True)
    file, info = folder / f"{name}-{version}-py3-none-{platform}.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"{name}.py", f"print({printed or version!r})")
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
        archive.writestr(
            f"{info}/WHEEL",
            f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-{platform}\n",
        )
        archive.writestr(f"{info}/RECORD", "")
    links = (f'<a href="{one.name}">{one.name}</a>' for one in folder.glob("*.whl"))
    (folder / "index.html").write_text("".join(links))
    return file


def tarball(folder, version):
    """The same for Node."""
    files = {
        "package.json": json.dumps({"name": "dep", "version": f"{version}.0.0"}),
        "index.js": f"console.log('{version}');\n",
    }
    with tarfile.open(file := folder / f"dep-{version}.tgz", "w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return file


BACKEND = """import os, zipfile
def build_editable(folder, *_, **__):
    extra = open("extra").read() if os.path.exists("extra") else ""
    with zipfile.ZipFile(folder + "/lib-1-py3-none-any.whl", "w") as file:
        file.writestr("lib.pth", os.getcwd() + "/src")
        metadata = "Metadata-Version: 2.1\\nName: lib\\nVersion: 1\\n" + extra
        file.writestr("lib-1.dist-info/METADATA", metadata)
        file.writestr("lib-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        file.writestr("lib-1.dist-info/RECORD", "")
    return "lib-1-py3-none-any.whl"
build_wheel = build_editable
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
