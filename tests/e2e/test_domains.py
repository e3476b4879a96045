"""A service on the disk of a libvirt domain, in a network namespace of its own."""

import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "services/slow_parts.c"

HOST = """<node>
  <domain type="test" xmlns:test="http://libvirt.org/schemas/domain/test/1.0">
    <name>web</name> <memory>8192</memory> <os><type>hvm</type></os>
    <test:runstate>5</test:runstate>
    <devices>
      <disk type="file"><driver type="raw"/><source file="{disk}"/><target dev="hda"/></disk>
    </devices>
  </domain>
</node>"""

# The second service's set-up fails unless the first was awaited.
MANIFEST = """
image = {{ domain = "web", libvirt_uri = "test://{host}" }}
namespace = [{{ name = "far" }}]
service = [
  {{ command = ["/server"], namespace = "far", ready = {{ command = ["/server", "check"] }} }},
  {{ setup = [["/server", "check"]] }},
]
input = {{ port = 7000, host = "far", quiet_ms = 50, reply_code = [1, 2] }}
"""


@pytest.fixture(scope="module")
def domain(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("domain")
    (folder / "root/etc").mkdir(parents=True)
    for command in (
        ["gcc", "-O1", "-static", str(SOURCE), "-o", "root/server"],
        ["/usr/sbin/mke2fs", "-qF", "-t", "ext4", "-d", "root", "disk", "8M"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    (folder / "host.xml").write_text(HOST.format(disk=folder / "disk"))
    (folder / "target.toml").write_text(MANIFEST.format(host=folder / "host.xml"))
    return folder


def test_it_boots_and_answers_and_its_disk_is_unchanged(reprise, domain, tmp_path):
    before = (domain / "disk").read_bytes()
    (tmp_path / "input").write_text("hello")
    (run,) = reprise("run", domain, tmp_path / "input", "--json").lines
    assert "< hello and the rest" in run["output"], "quiet_ms outlasts the pause"
    assert (domain / "disk").read_bytes() == before


def test_only_the_bytes_of_reply_code_tell_replies_apart(reprise, domain, tmp_path):
    (tmp_path / "all").mkdir()
    for text in ["aXXa", "bXXb", "cXXc", "aXYa", "bXYb"]:
        (tmp_path / "all" / text).write_text(text)
    reprise("corpus", "minimize", domain, tmp_path / "all", "-o", tmp_path / "kept")
    assert sorted(path.read_text()[1:3] for path in (tmp_path / "kept").iterdir()) == ["XX", "XY"]
