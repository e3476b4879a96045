"""Fixtures for tests that drive build/reprise as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def lines(self) -> list[dict]:
        """Standard output as JSON, one object per line."""
        return [json.loads(line) for line in self.stdout.splitlines()]


@dataclass(frozen=True)
class Reprise:
    cache: Path
    program: Path = ROOT / "build/reprise"

    def __call__(self, *arguments, expect: int | None = 0, timeout=300, env=None, cwd=None):
        """Runs reprise to its end and checks the exit code, unless `expect` is None."""
        done = subprocess.run(
            self._command(arguments),
            env=self._environment(env),
            cwd=cwd,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        assert expect in (
            None,
            done.returncode,
        ), f"exit code {done.returncode}, not {expect}\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
        return Result(done.returncode, done.stdout, done.stderr)

    def start(self, *arguments, env=None, **options) -> subprocess.Popen:
        """Starts reprise in the background. The options are Popen's; the caller ends it."""
        return subprocess.Popen(self._command(arguments), env=self._environment(env), **options)

    def _command(self, arguments) -> list[str]:
        return [str(word) for word in (self.program, *arguments)]

    def _environment(self, extra) -> dict[str, str]:
        return {**os.environ, "XDG_CACHE_HOME": str(self.cache), **(extra or {})}


@pytest.fixture(scope="session")
def reprise() -> Reprise:
    """All tests share one cache, so the kernel is fetched and each guest is booted only once."""
    return Reprise(ROOT / "build/test-cache")


@pytest.fixture(params=[2, *(pytest.param(seed, marks=pytest.mark.long) for seed in (3, 4))])
def search_seed(request) -> int:
    """For a test of what the search can find. The long tests give it further seeds."""
    return request.param


@pytest.fixture
def fresh_reprise(reprise, tmp_path) -> Reprise:
    """Reprise with a cache that holds nothing but the downloaded kernel."""
    cache = tmp_path / "fresh-cache"
    (cache / "reprise").mkdir(parents=True)
    for kernels in reprise.cache.glob("reprise/linux-image-*"):
        (cache / "reprise" / kernels.name).symlink_to(kernels)
    return Reprise(cache)


@pytest.fixture(scope="session")
def compile_harness(reprise, tmp_path_factory):
    """Builds a harness from a source file, or from text (C, unless `suffix` is ".cc")."""

    def compile_(source: Path | str, *flags: str, suffix: str = ".c") -> Path:
        folder = tmp_path_factory.mktemp("harness")
        if isinstance(source, str):
            text, source = source, folder / f"harness{suffix}"
            source.write_text(text)
        program = folder / source.stem
        reprise("cc" if source.suffix == ".c" else "c++", "-O1", source, "-o", program, *flags)
        return program

    return compile_
