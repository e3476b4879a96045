"""OpenStack Swift with its S3 interface, in one process on loopback. It checks signatures.

Usage, in an empty folder: s3_server.py PORT KEY-ID SECRET-KEY. The key's id is ACCOUNT:USER, and
there is one bucket, `bucket`.
"""

import sys
from array import array
from pathlib import Path

import eventlet
import eventlet.wsgi
from swift.account.server import AccountController
from swift.common import utils
from swift.common.middleware import listing_formats, tempauth
from swift.common.middleware.s3api import s3api
from swift.common.ring import RingData
from swift.common.swob import Request
from swift.container.server import ContainerController
from swift.obj.mem_server import ObjectController
from swift.proxy.server import Application


class NoCache:
    """tempauth insists on a memcached client, even for requests that are signed."""

    def __getattr__(self, _):
        return lambda *_, **__: None


def serve(listener, application):
    eventlet.wsgi.server(listener, application, log_output=False, capitalize_response_headers=False)


def main(port, key_id, secret_key):
    utils.HASH_PATH_SUFFIX = b"reprise"
    folder = Path.cwd()
    (folder / "disk").mkdir(exist_ok=True)
    # Swift would otherwise write to the host's syslog.
    log = eventlet.green.socket.socket(type=eventlet.green.socket.SOCK_DGRAM)
    log.bind(("127.0.0.1", 0))
    settings = {
        "swift_dir": str(folder),
        "devices": str(folder),
        "mount_check": "false",
        "fallocate_reserve": "0",
        "account_autocreate": "true",
        "log_udp_host": "127.0.0.1",
        "log_udp_port": log.getsockname()[1],
        "node_timeout": 120,
        "conn_timeout": 120,
        f"user_{key_id.replace(':', '_')}": f"{secret_key} .admin",
    }
    servers = {
        "account": AccountController,
        "container": ContainerController,
        "object": ObjectController,
    }
    for name, controller in servers.items():
        listener = eventlet.listen(("127.0.0.1", 0))
        address = {"ip": "127.0.0.1", "port": listener.getsockname()[1]}
        device = {"id": 0, "zone": 0, "device": "disk", "weight": 1, **address}
        RingData([array("H", [0, 0])], [device], 31).save(str(folder / f"{name}.ring.gz"))
        eventlet.spawn(serve, listener, controller(settings))

    proxy = Application(settings)
    made = Request.blank(f"/v1/AUTH_{key_id.split(':')[0]}/bucket", method="PUT").get_response(
        proxy
    )
    assert made.is_success, made.status
    for layer in (tempauth, s3api, listing_formats):
        proxy = layer.filter_factory(settings)(proxy)
    serve(
        eventlet.listen(("127.0.0.1", int(port))),
        lambda request, respond: proxy({**request, "swift.cache": NoCache()}, respond),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
