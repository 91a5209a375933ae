"""A small OpenAI-compatible server, whose faults a test chooses."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(*texts, **more):
    choices = [
        {"index": at, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        | more
        for at, text in enumerate(texts)
    ]
    return 200, {"id": "x", "object": "chat.completion", "choices": choices}


@contextmanager
def serving(answer):
    """`answer` takes a request's body, and gives a status, a body and any headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(
                body | {"key": self.headers["Authorization"], "at": time.monotonic()}
            )
            status, content, *headers = answer(body)
            data = json.dumps(content).encode()
            self.send_response(status)
            for header in [
                ("Content-Type", "application/json"),
                ("Content-Length", len(data)),
                *headers,
            ]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
