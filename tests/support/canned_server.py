"""Usage: canned_server.py FILE. Answers GET on loopback as a fuzzing seed says, and prints its URL.

tests/fuzz/targets/stand_ins.h has the format. The file is read anew for each request. Its counters
stand still from one answer without counters to the next, so that they are all of one moment.
"""

import re
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

START_S = time.monotonic() - 200
age_s = 200


def counted(rate: re.Match[str]) -> str:
    return str(int(rate[1]) * age_s)


def answer(path: str) -> tuple[int, str]:
    global age_s
    for section in Path(sys.argv[1]).read_text().split("\n@@answer=")[1:]:
        part, _, body = section.partition("\n")
        if part in f"{path}$":
            if "~" not in body:
                age_s = int(time.monotonic() - START_S)
            body = re.sub(r"~(\d+)", counted, body)
            return (int(body[:3]), body[4:]) if re.match(r"\d{3} ", body) else (200, body)
    return 404, ""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        status, body = answer(self.path)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
