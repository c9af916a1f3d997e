"""A dev server that logs each request, and dies at one for /crash. It copies what it prints to printed.log."""
import os
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer


def say(text: str) -> None:
    with open("printed.log", "a") as copy:
        print(text, file=copy)
    print(text, flush=True)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/crash":
            raise RuntimeError("the connection pool is closed")
        self.send_response(200)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        say(f"{self.address_string()} [{self.log_date_time_string()}] {format % args}")


class Server(HTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        say(traceback.format_exc().rstrip())
        os._exit(1)


server = Server(("127.0.0.1", 0), Handler)
say(f"serving on port {server.server_port}")
server.serve_forever()
