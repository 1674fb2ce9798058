"""Runs clang-tidy cheaply: on a folder's files as one translation unit, and with precompiled headers.

What has passed is remembered by content and not checked again, also by other checkouts that share the cache folder.
"""

import fcntl
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TARGET = "x86_64-conda-linux-gnu"
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@dataclass
class Compilation:
    """What clang needs of one of the build's commands."""

    flags: list[str]
    include_folders: list[Path]
    precompiled: str  # the text of the header that the build precompiles, if any

    @staticmethod
    def parse(command: str) -> "Compilation":
        words = shlex.split(command)
        found = Compilation([], [], "")
        for word, following in zip(words, [*words[1:], ""], strict=True):
            if word.startswith(("-D", "-std=")):
                found.flags.append(word)
            elif word.startswith("-I"):
                found.include_folders.append(Path(word[2:]))
            elif word == "-isystem":
                found.flags.append(word + following)
            elif word == "-include":
                found.precompiled = Path(following).read_text()
        return found


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def commands_by_folder(database: Path) -> dict[Path, str]:
    """The build compiles a folder through a generated file, which includes each of the folder's sources."""
    entries = [entry for entry in json.loads(database.read_text()) if Path(entry["file"]).parent.name == "Unity"]
    return {Path(INCLUDE.findall(Path(entry["file"]).read_text())[0]).parent: entry["command"] for entry in entries}


class Tidy:
    def __init__(self, root: Path, cache: Path) -> None:
        self.root, self.toolchain, self.cache = root, cache / "toolchain", cache / "tidy"
        self.cache.mkdir(exist_ok=True)
        self.packages = (root / "environment.yml").read_text()
        self.rules = (root / ".clang-tidy").read_text() + Path(__file__).read_text()
        self.commands = commands_by_folder(root / "build/compile_commands.json")
        self.platform = [f"--target={TARGET}", f"--gcc-toolchain={self.toolchain}", "-w"]
        self.platform += [f"--sysroot={self.toolchain / TARGET / 'sysroot'}"]

    def check(self, files: list[Path]) -> bool:
        """Checks these files, and the other half of each pair of a header and a source file."""
        folders: defaultdict[Path, set[Path]] = defaultdict(set)
        for file in files:
            pair = [(self.root / file).with_suffix(suffix) for suffix in (".cc", ".h")]
            folders[pair[0].parent].update(path for path in pair if path.exists())
        # With the largest first, the cores finish together.
        units = sorted(map(sorted, folders.values()), key=lambda unit: -sum(path.stat().st_size for path in unit))
        with ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)))) as pool:
            results = list(pool.map(self.check_unit, units))
        return all(results)

    def check_unit(self, unit: list[Path]) -> bool:
        """Checks files of one folder."""
        compilation = Compilation.parse(self.command_for(unit[0].parent))
        inputs = sorted(self.project_inputs(unit, compilation.include_folders))
        contents = [f"{path.relative_to(self.root)}\n{path.read_text()}" for path in [*unit, *inputs]]
        passed = self.cache / digest(self.packages, self.rules, compilation.precompiled, *compilation.flags, *contents)
        if passed.exists():
            return True
        own_files = "|".join(re.escape(str(path.relative_to(self.root))) for path in unit)
        with tempfile.NamedTemporaryFile("w", suffix=".cc") as source:
            source.writelines(f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in unit)
            source.flush()
            command = [str(self.toolchain / "bin/clang-tidy"), "--quiet", f"--config-file={self.root / '.clang-tidy'}"]
            command += [f"--header-filter=/({own_files})$", source.name]
            command += ["--", *self.platform, *compilation.flags, *self.precompile(compilation)]
            command += [f"-I{folder}" for folder in compilation.include_folders]
            result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if result.returncode == 0:
            passed.touch()
        else:
            print(result.stdout.replace(f"{self.root}/", ""), end="", flush=True)
        return result.returncode == 0

    def command_for(self, folder: Path) -> str:
        """A folder that the build does not compile borrows the command of the one nearest to it."""
        nearest = max(sorted(self.commands), key=lambda built: len(os.path.commonpath([built, folder])))
        return self.commands[nearest]

    def project_inputs(self, unit: list[Path], include_folders: list[Path]) -> set[Path]:
        """The project's headers that the files of `unit` include, at any depth."""
        found: set[Path] = set()
        waiting = list(unit)
        while waiting:
            file = waiting.pop()
            for name in INCLUDE.findall(file.read_text()):
                candidates = (folder / name for folder in [file.parent, *include_folders])
                header = next((path.resolve() for path in candidates if path.exists()), None)
                if header and header not in found:
                    found.add(header)
                    waiting.append(header)
        return found

    def precompile(self, compilation: Compilation) -> list[str]:
        """The flags that load clang's own build of the precompiled header."""
        if not compilation.precompiled:
            return []
        header = self.cache / f"{digest(self.packages, compilation.precompiled, *compilation.flags)}.h"
        built, draft = header.with_suffix(".pch"), header.with_suffix(".draft")
        with header.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not built.exists():
                header.write_text(compilation.precompiled)
                command = [str(self.toolchain / "bin/clang++-22"), "-xc++-header", *self.platform, *compilation.flags]
                command += ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
                subprocess.run([*command, str(header), "-o", str(draft)], check=True)
                draft.rename(built)
        return ["-include-pch", str(built)]
