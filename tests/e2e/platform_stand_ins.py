"""For each platform fuzzer, a service that knows just enough for one script.

With `faulty` it makes one plausible mistake, which the named invariant must catch. Each function
starts its servers and returns the fuzzer's arguments.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

from loopback import dns_name, dns_record, dns_reply

A, SOA, OPT, REFUSED = 1, 6, 41, 5


@dataclass(frozen=True)
class Case:
    target: str
    invariant: str
    script: str
    start: Callable


CASES = []


def case(target, invariant, *lines):
    return lambda start: CASES.append(Case(target, invariant, "\n".join(lines), start))


@case("dns-records", "whole-or-nothing", "add mail A 1 300 now")
def applies_an_update_that_it_refuses(net, faulty, folder):
    soa = dns_record(dns_name("cloud.test"), SOA, bytes(22))
    added = []

    def answer(request):
        if request[2] == 0:
            return dns_reply(request, [soa, *added, soa])
        if faulty:
            added.append(dns_record(dns_name("mail.cloud.test"), A, bytes(4)))
        return dns_reply(request, code=REFUSED)

    return {"dns": net.dns(answer)}


@case(
    "dns-provisioning",
    "serves-what-was-loaded",
    *["provision a.test www", "reload", "look-up a.test"],
    *["remove a.test", "reload", "look-up a.test"],
)
def keeps_a_removed_zone(net, faulty, folder):
    served = []

    def control(reader, writer):
        while reader.read(8):
            if (folder / "a.test").exists():
                served[:] = [dns_record(dns_name("vm.a.test"), A, bytes([10, 0, 0, 1]))]
            elif not faulty:
                served.clear()
            writer.write(b"A" + bytes(7))

    dns = net.dns(lambda request: dns_reply(request, served))
    return {"dns": dns, "control": net.stream(control), "zones": folder}


@case("dns-geo", "nearest-healthy-site", "look-up inner")
def prefers_the_wider_network(net, faulty, folder):
    def answer(request):
        site = {b"\x64\x01": 1, b"\x64\x81": 1 if faulty else 2, b"\x00\x01": 3}[request[-2:]]
        record = dns_record(dns_name("app.geo.test"), A, bytes([127, 0, 1, site]))
        scope = dns_record(b"\0", OPT, bytes([0, 8, 0, 4, 0, 1, 0, 25]))
        return dns_reply(request, [record], additional=[scope])

    return {"dns": net.dns(answer), "health-port": 0}


@case("dns-certificates", "proof-before-issue", "order alice 0 a.cloud.test a.cloud.test")
def issues_without_a_proof(net, faulty, folder):
    site = "https://ca.test"
    pages = {
        "/dir": {name: f"{site}/{name}" for name in ["newNonce", "newAccount", "newOrder"]},
        "/order": {"certificate": f"{site}/certificate"} if faulty else {"status": "pending"},
    }
    headers = ["Replay-Nonce: n", f"Location: {site}/order"]
    return {"acme": net.http(lambda request: (200, pages.get(request.path, {}), *headers))}


@case(
    "economics-measurement",
    "true-rate",
    "report 0 traffic 1 4294967295",
    "report 0 traffic 10 1000",
)
def wraps_a_small_counter_as_a_large_one(net, faulty, folder):
    def converse(reader, writer):
        readings = []
        for line in reader:
            if line.startswith(b"PUTVAL"):
                readings.append([int(number) for number in line.split()[2].split(b":")])
                writer.write(b"0 Success\n")
            elif len(readings) == 1:
                writer.write(b"1 Value\nvalue=NaN\n")
            else:
                (then, old), (now, new) = readings
                rate = (new - old) % 2 ** (64 if faulty else 32) / (now - then)
                writer.write(b"1 Value\nvalue=%e\n" % rate)

    return {"collectd": net.stream(converse)}


@case("economics-thresholds", "alert-follows-value", "set load 70 0", "set load 70 1")
def warns_at_the_limit_itself(net, faulty, folder):
    def converse(reader, writer):
        for line in reader:
            value = float(line.split(b":")[1])
            if value > 70 or (faulty and value == 70):
                (folder / "log").write_text("Notification: severity = WARNING, host = vm\n")
            writer.write(b"0 Success\n")

    return {"collectd": net.stream(converse), "log": folder / "log"}


@case("economics-events", "in-order", "burst usage 2 0")
def delivers_the_newest_event_first(net, faulty, folder):
    connect, publish, ping = 1, 3, 12
    queue = []

    def converse(reader, writer):
        while head := reader.read(2):
            kind, body = head[0] >> 4, reader.read(head[1])
            if kind == connect:
                writer.write(b"\x20\x02\0\0")
            if kind == publish:
                queue.append(head + body)
                writer.write(b"\x40\x02" + body[7:9])
            if kind == ping:
                while queue:
                    writer.write(queue.pop(-1 if faulty else 0))
                writer.write(b"\xd0\0")

    return {"broker": net.stream(converse)}


@case("economics-api", "true-total", "charge 0 3 60", "charge 0 3 1")
def counts_a_corrected_charge_twice(net, faulty, folder):
    amounts = []

    def answer(request):
        if request.path.startswith("/write"):
            amounts.append(int(request.body.split(b"amount=")[1].split(b"i")[0]))
        counted = amounts if faulty else amounts[-1:]
        rows = [[0, amount] for amount in counted if b"vm%3D%270" in request.body]
        return 200, {"results": [{"series": [{"values": rows}]}]}

    return {"api": net.http(answer)}


def mcp_server(net, call):
    """`call(session, name, arguments)` gives the result of a tool, or of another method."""
    sessions = iter(range(100))

    def answer(request):
        message = request.json
        if message["method"] == "initialize":
            return 200, {"result": message["params"]}, f"Mcp-Session-Id: {next(sessions)}"
        if "id" not in message:
            return 202, ""
        name = message["params"].get("name", message["method"])
        result = call(request.headers["Mcp-Session-Id"], name, message["params"].get("arguments"))
        return 200, {"id": message["id"], "result": result}

    return {"mcp": net.http(answer)}


@case("mcp-tools", "lists-what-is-registered", 'register a {"type":"object"}', "register a {}")
def keeps_a_tools_first_registration(net, faulty, folder):
    tools = {}

    def call(session, name, arguments):
        if name == "register" and not (faulty and arguments["name"] in tools):
            tools[arguments["name"]] = arguments["revision"]
        return {"tools": [{"name": key, "description": value} for key, value in tools.items()]}

    return mcp_server(net, call)


@case(
    "mcp-endpoints",
    "sessions-apart",
    *["open 0 /mcp 2025-06-18", "open 1 /mcp 2025-06-18", "note 0", "note 1", "note 0"],
)
def shares_state_between_sessions(net, faulty, folder):
    notes = {}

    def call(session, name, arguments):
        key = None if faulty else session
        previous, notes[key] = notes.get(key, ""), arguments["text"]
        return {"content": [{"text": previous}]}

    return mcp_server(net, call)


@case(
    "mcp-packaging",
    "content-addressed",
    "upload bob/web rootfs 0 none",
    "upload bob/web rootfs 0 flipped",
)
def trusts_the_digest_of_an_upload(net, faulty, folder):
    def answer(request):
        if request.method == "POST":
            return 202, "", "Location: /upload?id=1"
        matches = request.path.endswith(hashlib.sha256(request.body).hexdigest())
        return (201 if matches or faulty else 400), ""

    return {"registry": net.http(answer)}


@case("inference-sharding", "reads-last-write", "put-many k0 k1 k2 0", "get-many k2 k0 k1")
def joins_answers_in_the_order_of_its_shards(net, faulty, folder):
    values = {}

    def converse(reader, writer):
        while line := reader.readline():
            verb, *keys = [reader.readline().strip() for _ in range(2 * int(line[1:]))][1::2]
            if verb == b"MSET":
                values.update(zip(keys[::2], keys[1::2], strict=True))
            wanted = (sorted(keys) if faulty else keys) if verb == b"MGET" else []
            found = [b"$%d\r\n%s\r\n" % (len(values[key]), values[key]) for key in wanted]
            writer.write(b"*%d\r\n%s" % (len(found), b"".join(found)))

    return dict.fromkeys(["proxy", "shard0", "shard1", "shard2"], net.stream(converse))


@case("inference-routing", "in-service", "state small/a maint")
def uses_a_replica_under_maintenance(net, faulty, folder):
    closed = set()

    def answer(request):
        pool = {"tiny": "small", "huge": "large"}[request.json["model"]]
        replica = f"{pool}/b" if f"{pool}/a" in closed and not faulty else f"{pool}/a"
        echo = {"request": request.headers["X-Request"], "bytes": len(request.body)}
        return 200, {"replica": replica, **echo}

    control = net.stream(lambda reader, _: closed.add(reader.readline().decode().split()[2]))
    return {"router": net.http(answer), "control": control}


@case(
    "inference-serving",
    "one-continuation",
    "complete hello 1 0 plain",
    "complete hello 1 1 plain",
)
def has_a_slot_with_a_stale_cache(net, faulty, folder):
    def answer(request):
        if request.path == "/slots":
            return 200, []
        margins = [{"logprob": -0.1}, {"logprob": -3}]
        token = {"id": 7 + faulty * request.json["id_slot"], "top_logprobs": margins}
        return 200, {"stop": True, "tokens_predicted": 1, "completion_probabilities": [token]}

    return {"server": net.http(answer)}


@case("inference-api", "apis-agree", "say user hi", "ask-both whole stream 2")
def drops_the_end_of_a_stream(net, faulty, folder):
    def answer(request):
        if request.path == "/v1/chat/completions":
            choice = {"message": {"content": "ab"}, "finish_reason": "length"}
            usage = {"completion_tokens": 2}
            return 200, {"object": "chat.completion", "id": "", "choices": [choice], "usage": usage}
        events = {
            "message_start": {},
            "content_block_start": {},
            "content_block_delta": {"delta": {"text": "a" if faulty else "ab"}},
            "content_block_stop": {},
            "message_delta": {
                "delta": {"stop_reason": "max_tokens"},
                "usage": {"output_tokens": 2},
            },
            "message_stop": {},
        }
        return 200, "".join(
            f"event: {name}\ndata: {json.dumps({'type': name, **members})}\n\n"
            for name, members in events.items()
        )

    return {"server": net.http(answer)}
