"""Servers on loopback, each a function of the test's, for a fuzzer that runs outside a guest."""

import json
import socketserver
import struct
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.client import parse_headers


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def dns_name(dotted):
    return b"".join(bytes([len(label)]) + label.encode() for label in dotted.split(".")) + b"\0"


def dns_record(name, kind, data):
    return name + struct.pack(">HHIH", kind, 1, 0, len(data)) + data


def dns_reply(request, answers=(), code=0, additional=()):
    head = struct.pack(">5H", 0x8000 | code, 0, len(answers), 0, len(additional))
    return request[:2] + head + b"".join([*answers, *additional])


class Loopback(ExitStack):
    """Each method starts a server and returns its address. Leaving the context ends them all."""

    def stream(self, converse, port=0):
        """`converse(reader, writer)` has a connection to itself."""

        def handle(connection, *_):
            with suppress(ConnectionError):
                converse(connection.makefile("rb"), connection.makefile("wb", buffering=0))

        return self._serve(socketserver.ThreadingTCPServer, handle, port)

    def http(self, answer):
        """`answer(request)` gives a status, a body (text, or a value for JSON) and headers."""

        def converse(reader, writer):
            while line := reader.readline():
                method, path, _ = line.decode().split()
                headers = parse_headers(reader)
                body = reader.read(int(headers.get("Content-Length", 0)))
                status, content, *extra = answer(Request(method, path, headers, body))
                text = content if isinstance(content, str) else json.dumps(content)
                lines = [f"HTTP/1.1 {status} -", f"Content-Length: {len(text)}", *extra, "", text]
                writer.write("\r\n".join(lines).encode())

        return self.stream(converse)

    def dns(self, answer):
        """`answer(request)` gives a reply, over UDP or TCP."""

        def converse(reader, writer):
            reply = answer(reader.read(int.from_bytes(reader.read(2))))
            writer.write(len(reply).to_bytes(2) + reply)

        def handle(datagram, sender, _):
            request, socket = datagram
            socket.sendto(answer(request), sender)

        address = self.stream(converse)
        return self._serve(socketserver.UDPServer, handle, int(address.split(":")[1]))

    def _serve(self, kind, handle, port):
        server = self.enter_context(kind(("127.0.0.1", port), handle))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.callback(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"
