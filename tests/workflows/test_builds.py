"""A build sees what the user's would, is reused only if none of that differs, and harms nothing."""

from pathlib import Path

import pytest

GO = 'package main\nimport "example.test/lib"\nfunc main() { print(lib.Word) }\n'
LIBRARY = 'package lib\nconst Word = "{}"\n'


def test_a_build_is_not_reused_once_any_variable_differs(repo, sides, monkeypatch):
    repo.commit({"build.sh": 'echo "${ODD_FLAG-off}" > built'})
    assert sides("cat built", setup="sh build.sh")[:2] == ("off", "off")
    monkeypatch.setenv("ODD_FLAG", "on")
    repo.write({"edited": ""})
    assert sides("cat built", setup="sh build.sh")[:2] == ("on", "on")


@pytest.mark.parametrize("way", ["setup", "script", "variable", "neighbour", "ignored"])
def test_a_build_is_not_reused_once_a_file_outside_has_changed(
    repo, sides, monkeypatch, tmp_path, needs, way
):
    needs("make")
    folder = repo.path / "ignored" if way == "ignored" else tmp_path / "sdk"
    setup, files = {
        "script": ("sh build.sh", {"build.sh": f"cp {folder}/include/n built"}),
        "variable": ('cp "$SDK/include/n" built', {}),
        "neighbour": ("make", {"Makefile": "built:\n\tcp ../sdk/include/n built\n"}),
    }.get(way, (f"cp '{folder}/include/n' built", {}))
    if way == "variable":
        monkeypatch.setenv("SDK", str(folder))
    repo.commit(files | {".gitignore": "ignored"})
    for text in ("1", "2"):
        repo.write({folder / "include/n": text, "edited": text})
        assert sides("cat built", setup=setup)[:2] == (text, text)


def test_a_setup_that_writes_into_node_modules_changes_only_its_side(repo, sides):
    repo.commit({"package.json": "{}", ".gitignore": "node_modules", "schema": "old"})
    repo.write({"node_modules/client/a": "mine ", "node_modules/.hidden/b": "b", "schema": "new"})
    command = "cat node_modules/client/a node_modules/.hidden/b"
    for schema in ("new", "newer"):
        repo.write({"schema": schema})
        found = sides(command, setup="cat schema >> node_modules/client/a")
        assert found == ("mine oldb", f"mine {schema}b")
    assert Path("node_modules/client/a").read_text() == "mine "


def test_a_tracked_link_by_an_absolute_path_leads_to_the_sides_own_file(repo, sides):
    Path("current").symlink_to(repo.path / "v1")
    repo.commit({"v1/code": "old"})
    repo.write({"v1/code": "new"})
    assert sides("cat current/code; echo spoilt > current/code") == ("old", "new")
    assert Path("v1/code").read_text() == "new"


@pytest.mark.parametrize("place", ["ignored", "above"])
def test_a_go_workspace_reaches_both_sides(repo, sides, needs, monkeypatch, place):
    needs("go")
    monkeypatch.setenv("GOPROXY", "off")
    repo.commit(
        {
            ".gitignore": "go.work",
            "app/go.mod": "module example.test/app\ngo 1.19\n",
            "app/main.go": GO,
            "lib/go.mod": "module example.test/lib\ngo 1.19\n",
            "lib/lib.go": LIBRARY.format("old"),
        }
    )
    uses = {"ignored": "./app\n./lib", "above": '"./a project/app"\n"./a project/lib"'}[place]
    file = "go.work" if place == "ignored" else "../go.work"
    repo.write({file: f"go 1.19\nuse (\n{uses}\n)\n", "lib/lib.go": LIBRARY.format("new")})
    assert sides("./built 2>&1", setup="go build -o built ./app") == ("old", "new")


@pytest.mark.parametrize("variable", ["CARGO_BUILD_BUILD_DIR", "CARGO_TARGET_DIR"])
def test_cargo_shares_no_folder_and_finds_a_crate_beside_the_project(
    repo, sides, needs, monkeypatch, tmp_path, variable
):
    needs("cargo")
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    main = 'fn main() {{ print!("{{}} {}", dep::WORD); }}'
    repo.write({"../dep/Cargo.toml": package.format("dep")})
    repo.write({"../dep/src/lib.rs": 'pub const WORD: &str = "a";'})
    manifest = package.format("app") + '[dependencies]\ndep = { path = "../dep" }'
    repo.commit({"Cargo.toml": manifest, "src/main.rs": main.format("old")})
    repo.write({"src/main.rs": main.format("new")})
    monkeypatch.setenv(variable, str(tmp_path / "shared"))
    assert sides("target/debug/app", setup="cargo build -q --offline") == ("a old", "a new")
    assert not (tmp_path / "shared").exists()


def test_a_path_after_a_cd_stays_in_the_side(repo, sides):
    repo.commit({"code": "old", "build/keep": ""})
    repo.write({"code": "new", "../code": "a stranger "})
    assert sides("cat ../code; cd build && cat ../code") == ("a stranger old", "a stranger new")
