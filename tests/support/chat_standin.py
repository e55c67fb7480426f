"""A chat server on loopback that speaks OpenAI's and Anthropic's protocols.

    with ChatStandIn() as chat:          # chat.env makes it the default model; chat.profile() stores a Profile
        chat.script("answer", Reply(hold_after=2))   # the next answer stops after two chunks...
        chat.wait_for("answer")                      # ...returns that Request once it is here...
        chat.release()                               # ...and goes on

Unscripted, it cites the first evidence lines that it is shown, finds every sentence supported, and rewrites nothing.
`chat.always(kind, reply_or_function)` replaces that for one kind of call. A kind is the word after "Task: " that
opens the system prompt: answer, judge, rewrite, reword and so on.
"""

import json
import re
import select
import socket
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str | list[str] | dict | None = None  # a list is sent chunk by chunk, a dict as JSON; None: the usual reply
    delay: float = 0  # seconds before each chunk
    hold_after: int | None = None  # chunks to send before waiting for release(); -1 waits before the headers
    cut_after: int | None = None  # chunks to send before the connection is dropped
    end_after: int | None = None  # chunks to send before the body ends in good order, but with no finish reason
    error_after: int | None = None  # chunks to send before an error event
    status: int = 200
    error: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    finish: str = "stop"  # or "length", "filter"
    reasoning: str = ""  # sent in the protocol's own field
    prompt_tokens: int | None = None
    usage: bool = True
    done_line: bool = True
    streams: bool = True


@dataclass
class Request:
    protocol: str
    body: dict
    headers: dict
    arrived: float = field(default_factory=time.time)
    sent: list = field(default_factory=list)  # (time.time(), chunk)
    held: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)  # the client closed before the end

    @property
    def system(self):
        return self.body.get("system") or self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def kind(self):
        named = re.match(r"Task: (\w+)", self.system)
        return named[1] if named else "other"

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def evidence(self):
        return {int(number): text for number, text in re.findall(r"^\[(\d+)\] (.*)$", self.user, re.M)}


def usual_text(request):
    if request.kind == "judge":
        numbers = re.findall(r"^Claim (\d+):", request.user, re.M)
        return {"verdicts": [{"claim": int(number), "supported": True} for number in numbers]}
    if request.kind == "plan":
        return {"tasks": [{"question": "Which methods were used?"}, {"question": "What were the main results?"}]}
    if request.evidence:
        return " ".join(f"{text.rstrip('.。')} [{number}]." for number, text in list(request.evidence.items())[:3])
    return {} if "JSON" in request.system else "OK"


class ChatStandIn:
    def __init__(self, protocol="openai", key=None):
        self.protocol = protocol
        self.key = key  # if set, any other key gets a 401 that echoes it
        self.refuses = set()  # request parameters that get a 400
        self.requests = []
        self.released = threading.Event()
        self._scripts = defaultdict(deque)
        self._always = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + ("/v1" if protocol == "openai" else "")
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {"CITEDRAG_LLM_BASE_URL": self.origin + "/v1", "CITEDRAG_LLM_MODEL": "stand-in"}

    def profile(self, **fields):
        from citedrag.crypto import encrypt
        from citedrag.providers.models import Profile

        service = "compatible" if self.protocol == "openai" else "anthropic"
        usual = {"name": self.origin, "service": service, "base_url": self.url, "model": "stand-in"}
        return Profile.objects.create(**usual | {"encrypted_key": encrypt(self.key or "")} | fields)

    def script(self, kind, *replies):
        """Each is used once, in order: a Reply, its text, or a function of the Request that returns either."""
        self._scripts[kind].extend(replies)

    def always(self, kind, reply):
        self._always[kind] = reply

    def release(self):
        """Lets the replies that are held now go on. Later ones are held again."""
        released, self.released = self.released, threading.Event()
        released.set()

    def reset(self):
        self.release()
        for each in (self.requests, self._scripts, self._always, self.refuses):
            each.clear()

    def seen(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def wait_for(self, kind, count=1, timeout=120):
        deadline = time.monotonic() + timeout
        while len(self.seen(kind)) < count:
            assert time.monotonic() < deadline, f"no {kind} request number {count}"
            time.sleep(0.01)
        return self.seen(kind)[count - 1]

    def reply_to(self, request):
        if self.key and request.key != self.key:
            return Reply(status=401, error=f"Incorrect API key provided: {request.key}")
        if refused := self.refuses & request.body.keys():
            return Reply(status=400, error=f"Unsupported parameter: '{min(refused)}'")
        try:
            reply = self._scripts[request.kind].popleft()
        except IndexError:
            reply = self._always.get(request.kind)
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """A client that is killed resets its idle connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        standin = self.server.standin
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}.get(self.path)
        if not protocol:
            return self._send_json(404, {"error": {"message": "Not found"}})
        request = Request(protocol, body, {name.lower(): value for name, value in self.headers.items()})
        self.released = standin.released
        reply = standin.reply_to(request)
        standin.requests.append(request)
        try:
            return self._answer(request, reply)
        except OSError:
            request.hung_up.set()
            self.close_connection = True

    def _answer(self, request, reply):
        wire = (_OpenAI if request.protocol == "openai" else _Anthropic)(request, reply)
        if reply.hold_after == -1:
            self._hold(request)
        if reply.status != 200:
            return self._send_json(reply.status, wire.error(), reply.headers)
        if not (reply.streams and request.body.get("stream")):
            return self._send_json(200, wire.whole())
        self._send_headers(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._send_events(wire.opening())
        for count, chunk in enumerate([*wire.chunks, None]):
            if count == reply.hold_after:
                self._hold(request)
            if count == reply.cut_after:
                self.close_connection = True
                return None
            if count == reply.error_after:
                self._send_events([wire.error()])
            if count in (reply.error_after, reply.end_after):
                break
            time.sleep(reply.delay)
            if chunk is not None:
                request.sent.append((time.time(), chunk))
            self._send_events(wire.closing() if chunk is None else [wire.delta(chunk)])
        self.wfile.write(b"0\r\n\r\n")
        return None

    def _hold(self, request):
        request.held.set()
        while not self.released.is_set():
            if select.select([self.connection], [], [], 0.05)[0] and not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionResetError

    def _send_headers(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self._send_headers(status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def _send_events(self, events):
        for event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


class _Wire:
    def __init__(self, request, reply):
        self.request, self.reply = request, reply
        text = usual_text(request) if reply.text is None else reply.text
        text = json.dumps(text, ensure_ascii=False) if isinstance(text, dict) else text
        self.chunks = re.findall(r"\s*\S{1,8}|\s+", text) if isinstance(text, str) else text
        self.prompt_tokens = reply.prompt_tokens or len((request.system + request.user).encode()) // 4


class _OpenAI(_Wire):
    def error(self):
        return {"error": {"message": self.reply.error, "type": "invalid_request_error"}}

    def whole(self):
        message = {"role": "assistant", "content": "".join(self.chunks), "reasoning_content": self.reply.reasoning}
        choice = {"index": 0, "message": message, "finish_reason": self._finish()}
        return {"object": "chat.completion", "choices": [choice], "usage": self._usage()}

    def opening(self):
        return [self._chunk({"role": "assistant", "content": "", "reasoning_content": self.reply.reasoning or None})]

    def delta(self, text):
        return self._chunk({"content": text})

    def closing(self):
        wanted = self.reply.usage and self.request.body.get("stream_options", {}).get("include_usage")
        usage = self._chunk({}) | {"choices": [], "usage": self._usage()}
        return [self._chunk({}, self._finish())] + [usage] * bool(wanted) + ["[DONE]"] * self.reply.done_line

    def _finish(self):
        return {"filter": "content_filter"}.get(self.reply.finish, self.reply.finish)

    def _usage(self):
        total = self.prompt_tokens + len(self.chunks)
        return {"prompt_tokens": self.prompt_tokens, "completion_tokens": len(self.chunks), "total_tokens": total}

    def _chunk(self, delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return {"id": "1", "object": "chat.completion.chunk", "model": self.request.body["model"], "choices": choices}


class _Anthropic(_Wire):
    def error(self):
        return {"type": "error", "error": {"type": "api_error", "message": self.reply.error}}

    def whole(self):
        content = [
            {"type": "thinking", "thinking": self.reply.reasoning},
            {"type": "text", "text": "".join(self.chunks)},
        ]
        return self._message(len(self.chunks)) | {"content": content, "stop_reason": self._finish()}

    def opening(self):
        thought = {"type": "thinking_delta", "thinking": self.reply.reasoning}
        return [
            {"type": "message_start", "message": self._message(1)},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
            {"type": "content_block_delta", "index": 0, "delta": thought},
            {"type": "content_block_stop", "index": 0},
            {"type": "ping"},
            {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        ]

    def delta(self, text):
        return {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": text}}

    def closing(self):
        usage = {"output_tokens": len(self.chunks)} if self.reply.usage else {}
        return [
            {"type": "content_block_stop", "index": 1},
            {"type": "message_delta", "delta": {"stop_reason": self._finish()}, "usage": usage},
            {"type": "message_stop"},
        ]

    def _finish(self):
        return {"stop": "end_turn", "length": "max_tokens", "filter": "refusal"}[self.reply.finish]

    def _message(self, written):
        usage = {"input_tokens": self.prompt_tokens, "output_tokens": written} if self.reply.usage else {}
        model = self.request.body["model"]
        return {"id": "1", "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
