"""An OpenAI-compatible embeddings endpoint on loopback. Its vectors count hashed words."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-embeddings-secret"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = 200, server.broken_reply
        if self.path != "/v1/embeddings" or self.headers["Authorization"] != f"Bearer {KEY}":
            status, body = 401, {"error": {"message": f"Incorrect API key provided: {self.headers['Authorization']}"}}
        elif server.down:
            status, body = 503, {"error": {"message": "Overloaded"}}
        elif body is None:
            server.texts += asked["input"]
            data = [{"index": index, "embedding": self.vector(text)} for index, text in enumerate(asked["input"])]
            body = {"object": "list", "model": asked["model"], "data": data[::-1]}  # the index gives the order
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def vector(self, text):
        counts = [0.5] * self.server.dimensions
        for word in re.findall(r"\w+", text.lower()):
            counts[zlib.crc32(word.encode()) % len(counts)] += 3
        return counts

    def log_message(self, *_):
        pass


@contextmanager
def embeddings_endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.texts, server.down, server.broken_reply, server.dimensions = [], False, None, 128
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
