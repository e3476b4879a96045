"""What every subcommand shares: help, the version and usage errors."""

import re

import pytest


def test_version(reprise):
    assert re.fullmatch(r"reprise \d+\.\d+\.\d+\n", reprise("--version").stdout)


def test_help_lists_the_subcommands(reprise):
    listed = reprise("--help").stdout.split()
    assert {"cc", "fuzz", "run", "replay", "doctor"} <= set(listed)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "name a subcommand"),
        (["snapshot"], "name a subcommand"),
        (["fuz"], "fuz"),
        (["fuzz", "jsmn"], "required"),
        (["fuzz", "jsmn", "-o", "out", "--runs", "-1"], "whole number"),
        (["fuzz", "jsmn", "-o", "out", "--time", "soon"], "soon"),
    ],
)
def test_bad_usage_exits_with_2_and_says_why(reprise, tmp_path, words, complaint):
    result = reprise(*words, expect=2, cwd=tmp_path)
    assert complaint in result.stderr
    assert result.stdout == ""


def test_the_compiler_gets_its_arguments_unparsed(reprise):
    assert "clang version" in reprise("cc", "--version").stdout
