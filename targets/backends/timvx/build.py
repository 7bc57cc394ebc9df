"""Builds the worker from the sources beside this script, fetching the simulator if need be."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ARCHIVE = "acuitylib/vsi_sdk.tar.gz"


def call(command: list[str]) -> None:
    status = subprocess.run(command, stdout=sys.stderr).returncode
    if status:
        sys.exit(f"{shlex.join(command)} ended with status {status}")


def unpack(archive: tarfile.TarFile, folder: Path) -> None:
    """By hand, as older Pythons have no filter that keeps members inside the folder."""
    for member in archive:
        path = (folder / member.name).resolve()
        if not (member.isfile() or member.issym()):
            continue
        target = (path.parent / member.linkname).resolve() if member.issym() else path
        if folder not in path.parents or folder not in target.parents:
            sys.exit(f"{ARCHIVE} holds {member.name}, which leads outside its folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.issym():
            path.symlink_to(member.linkname)
        elif source := archive.extractfile(member):
            path.write_bytes(source.read())


def simulator(version: str, cache: Path) -> Path:
    folder = cache / f"simulator-{version}"
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        # Nothing in the wheel is imported, so its Python need not be this one.
        download = "-m pip download --quiet --no-deps --python-version 3.10 --only-binary :all:"
        call([sys.executable, *download.split(), "--dest", scratch, f"acuitylite=={version}"])
        unpacked = Path(scratch, "unpacked")
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            if ARCHIVE not in wheel.namelist():
                sys.exit(f"acuitylite {version} has no simulator: its wheel lacks {ARCHIVE}")
            with wheel.open(ARCHIVE) as file, tarfile.open(fileobj=file, mode="r|gz") as archive:
                unpack(archive, unpacked)
        try:
            unpacked.rename(folder)
        except OSError:
            if not folder.is_dir():  # or else another build was first
                raise
    return folder


def find(sdk: Path, name: str) -> Path | None:
    """The folder nearest to the top that holds this relative path."""
    found = [path for path in sdk.rglob(name) if path.exists()]
    if not found:
        return None
    return min(found, key=lambda path: (len(path.parts), path)).parents[name.count("/")]


def sdk_flags(sdk: Path, name: str) -> list[str]:
    headers, library = find(sdk, "tim/vx/context.h"), find(sdk, "libtim-vx.so")
    if headers is None or library is None:
        lacking = "tim/vx/context.h" if headers is None else "libtim-vx.so"
        sys.exit(f"{sdk} is no TIM-VX SDK: there is no {lacking} below it")
    flags = ["-isystem", str(headers), f"-L{library}", "-ltim-vx", "-ldl"]
    # RPATH, unlike RUNPATH, also serves the libraries that the driver loads.
    flags += ["-Wl,--disable-new-dtags", "-Wl,--allow-shlib-undefined"]
    for folder in filter(None, [library, find(sdk, "libOpenVX.so*")]):
        flags += ["-Xlinker", "-rpath", "-Xlinker", str(folder)]
    definitions = {"OPDIFF_SDK_NAME": name}
    if shader_headers := find(sdk, "include/CL/cl_viv_vx_ext.h"):
        definitions["OPDIFF_DRIVER_FOLDER"] = str(shader_headers)
        if not name and (shader_headers / "VERSION").is_file():
            definitions["OPDIFF_SDK_NAME"] = (
                (shader_headers / "VERSION").read_text().partition("\n")[0]
            )
    return flags + [
        f"-D{key}={json.dumps(text, ensure_ascii=False)}"
        for key, text in definitions.items()
        if text
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True, help="of acuitylite, which has the simulator")
    parser.add_argument("--cache", required=True, type=Path)
    parser.add_argument("--sdk", type=Path)
    parser.add_argument("--compiler", default="c++")
    parser.add_argument("--output", required=True)
    given = parser.parse_args()
    if given.sdk:
        flags = sdk_flags(given.sdk.resolve(), "")
    else:
        flags = sdk_flags(simulator(given.version, given.cache.resolve()), given.version)
    # A Yocto SDK's compiler comes with flags.
    compiler = [given.compiler] if os.path.exists(given.compiler) else shlex.split(given.compiler)
    sources = sorted(map(str, HERE.glob("*.cc")))
    call([*compiler, "-std=c++17", "-O1", f"-I{HERE}", *sources, *flags, "-o", given.output])


if __name__ == "__main__":
    try:
        main()
    except (OSError, tarfile.TarError, zipfile.BadZipFile) as error:
        sys.exit(str(error))
