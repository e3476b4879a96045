#!/usr/bin/python3
"""Branches covered in four real parsers after the same number of runs: Reprise beside its peers.

Every fuzzer gets the same harness, seeds, dictionary and input limit. The corpus that it leaves is
then run on one separate build, whose branches llvm-cov counts. Exits with 1 unless Reprise's median
is at least that of every peer on every parser. With --keep, a later run resumes.
"""

import argparse
import json
import re
import shutil
import statistics
import sys
import tomllib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from rig import (
    ROOT,
    Output,
    Reprise,
    figure_in,
    option_parser,
    print_header,
    print_row,
    run,
    work_folder,
)

# The manifest's folder, and the parser's file or folder in /usr/include.
PARSERS = {
    "jsmn": ("harnesses/jsmn", "jsmn.h"),
    "nlohmann-json": ("harnesses/nlohmann-json", "nlohmann"),
    "stb-image": ("benchmarks/parsers/stb-image", "stb"),
    "tomlplusplus": ("benchmarks/parsers/tomlplusplus", "toml++"),
}

AFL_ENVIRONMENT = {
    "AFL_NO_UI": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
}

Word = str | int | Path


class Parser:
    """One harness, and its native builds, each made on first use."""

    def __init__(self, name: str, work: Path) -> None:
        folder, self.header = PARSERS[name]
        self.name = name
        self.folder = ROOT / folder
        self.work = work / name
        self.work.mkdir(parents=True, exist_ok=True)
        manifest = tomllib.loads((self.folder / "target.toml").read_text())
        [build] = manifest["build"]
        self.source: Path = self.folder / build["sources"][0]
        self.flags: list[str] = ["-O1", *build.get("flags", [])]
        self.seeds: Path = self.folder / manifest.get("seeds", "seeds")
        self.dictionaries: list[Path] = (
            [self.folder / manifest["dictionary"]] if "dictionary" in manifest else []
        )
        self.max_bytes: int = manifest["limits"]["max_input_bytes"]

    def build(self, kind: str, *flags: Word, environment: dict[str, str] | None = None) -> Path:
        program = self.work / f"{kind}.program"
        compilers = ("afl-clang-fast", "afl-clang-fast++")
        if not kind.startswith("afl"):
            compilers = ("clang-19", "clang++-19")
        is_cxx = self.source.suffix == ".cc"
        if not program.exists():
            command = [compilers[is_cxx], *self.flags, *["-std=c++17"] * is_cxx]
            run(*command, self.source, *flags, "-lm", "-o", program, environment=environment)
        return program

    def count_branches(self, corpus: Path) -> tuple[int, int]:
        """Those of the parser that the corpus and the seeds take, and all that it has."""
        # clang leaves system headers out of its count, so the parser is included by another path.
        link = self.work / "include" / self.header
        if not link.is_symlink():
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(Path("/usr/include") / self.header)
        counting = ["-O0", "-fprofile-instr-generate", "-fcoverage-mapping", f"-I{link.parent}"]
        main = self.work / "run_files.o"
        if not main.exists():
            run("clang-19", "-c", ROOT / "benchmarks/run_files.c", "-o", main)
        program = self.build("counting", *counting, main)
        raw, profile = self.work / "corpus.profraw", self.work / "corpus.profdata"
        files = [path for path in (*corpus.iterdir(), *self.seeds.iterdir()) if path.is_file()]
        ran = run(program, *files, environment={"LLVM_PROFILE_FILE": str(raw)})
        print(ran.stderr, end="", file=sys.stderr)
        run("llvm-profdata-19", "merge", "-sparse", raw, "-o", profile)
        export: list[Word] = ["llvm-cov-19", "export", program, "-instr-profile", profile]
        report = run(*export, "-summary-only", r"-ignore-filename-regex=/harness\.cc?$")
        branches = json.loads(report.stdout)["data"][0]["totals"]["branches"]
        return branches["covered"], branches["count"]


@dataclass(frozen=True)
class Trial:
    parser: Parser
    seed: int
    runs: int
    output: Path
    reprise: Reprise


@dataclass(frozen=True)
class Score:
    branches: int
    all_branches: int
    runs: int


# A fuzzer returns the folder of its corpus, and the runs that it says it made.
Fuzzer = Callable[[Trial], tuple[Path, int]]


def fuzz_with_reprise(trial: Trial) -> tuple[Path, int]:
    limits: list[Word] = ["--runs", trial.runs, "--seed", trial.seed]
    output = trial.reprise.fuzz(trial.parser.folder, trial.output, *limits)
    return output.folder / "queue", output.count("execs_done")


def fuzz_with_libfuzzer(trial: Trial, *options: str) -> tuple[Path, int]:
    parser = trial.parser
    command: list[Word] = [parser.build("libfuzzer", "-fsanitize=fuzzer"), *options]
    command += [f"-dict={path}" for path in parser.dictionaries]
    command += [f"-max_len={parser.max_bytes}", f"-artifact_prefix={trial.output}-", "-timeout=5"]
    trial.output.mkdir()
    done = 0
    # It stops at a crash, and then goes on from its corpus with the runs that are left.
    while done < trial.runs:
        limits = [f"-runs={trial.runs - done}", f"-seed={trial.seed + done}"]
        ended = run(
            *command, *limits, "-print_final_stats=1", trial.output, parser.seeds, allow=None
        )
        done += max(1, int(figure_in(ended.stderr, "number_of_executed_units")))
    return trial.output, done


def fuzz_with_afl(trial: Trial, *options: Word) -> tuple[Path, int]:
    parser = trial.parser
    command: list[Word] = ["afl-fuzz", "-i", parser.seeds, "-o", trial.output, *options]
    command += ["-E", trial.runs, "-s", trial.seed, "-G", parser.max_bytes, "-t", 1000]
    for path in parser.dictionaries:
        command += ["-x", path]
    run(*command, "--", parser.build("afl", "-fsanitize=fuzzer"), environment=AFL_ENVIRONMENT)
    output = Output(trial.output / "default")
    return output.folder / "queue", output.count("execs_done")


def fuzz_with_afl_cmplog(trial: Trial) -> tuple[Path, int]:
    cmplog = {"AFL_LLVM_CMPLOG": "1"}
    program = trial.parser.build("afl-cmplog", "-fsanitize=fuzzer", environment=cmplog)
    return fuzz_with_afl(trial, "-c", program)


FUZZERS: dict[str, Fuzzer] = {
    "Reprise": fuzz_with_reprise,
    "libFuzzer": fuzz_with_libfuzzer,
    "libFuzzer, value profile": lambda trial: fuzz_with_libfuzzer(trial, "-use_value_profile=1"),
    "AFL++": fuzz_with_afl,
    "AFL++, CmpLog": fuzz_with_afl_cmplog,
}


def score(parser: Parser, fuzzer: str, seed: int, arguments: argparse.Namespace) -> Score:
    name = re.sub(r"\W+", "-", f"{fuzzer} {arguments.runs} {seed}")
    record = parser.work / f"{name}.json"
    if not record.exists():
        trial = Trial(parser, seed, arguments.runs, parser.work / name, arguments.program)
        shutil.rmtree(trial.output, ignore_errors=True)
        corpus, runs = FUZZERS[fuzzer](trial)
        record.write_text(json.dumps(asdict(Score(*parser.count_branches(corpus), runs))))
    result = Score(**json.loads(record.read_text()))
    print(f"{parser.name}, {fuzzer}, seed {seed}: {result}", file=sys.stderr, flush=True)
    return result


def cell(scores: list[Score]) -> str:
    counts = [item.branches for item in scores]
    return f"{statistics.median(counts):,.0f} ({min(counts):,}-{max(counts):,})"


def compare(arguments: argparse.Namespace, work: Path) -> bool:
    """Prints the table, and returns whether Reprise lost no row."""
    fuzzers = arguments.fuzzer or list(FUZZERS)
    seeds = range(1, arguments.trials + 1)
    print_header("Parser", "Branches:", *(f"{fuzzer}:" for fuzzer in fuzzers))
    most_runs = dict.fromkeys(fuzzers, 0)
    losses = []
    for name in arguments.parser or PARSERS:
        parser = Parser(name, work)
        scores = {f: [score(parser, f, seed, arguments) for seed in seeds] for f in fuzzers}
        medians = {f: statistics.median(s.branches for s in scores[f]) for f in fuzzers}
        ours = medians.get("Reprise", float("inf"))
        losses += [f"{name} to {peer}" for peer in fuzzers if medians[peer] > ours]
        most_runs = {f: max(most_runs[f], *(s.runs for s in scores[f])) for f in fuzzers}
        total = scores[fuzzers[0]][0].all_branches
        print_row([name, total, *(cell(scores[f]) for f in fuzzers)])
    print_row(["Most runs in a trial", "", *most_runs.values()])
    for loss in losses:
        print(f"Reprise loses {loss}")
    return not losses


def main() -> int:
    options = option_parser(
        __doc__, ("--runs", 10_000, "in each trial"), ("--trials", 5, "for each parser and fuzzer")
    )
    options.add_argument("--parser", action="append", choices=PARSERS, help="default: all")
    options.add_argument("--fuzzer", action="append", choices=FUZZERS, help="default: all")
    arguments = options.parse_args()
    with work_folder(arguments) as folder:
        return 0 if compare(arguments, folder) else 1


if __name__ == "__main__":
    sys.exit(main())
