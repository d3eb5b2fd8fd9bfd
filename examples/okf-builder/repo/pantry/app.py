import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from shelf import Shelf

_shelf = Shelf()


def shelf_page():
    rows = "".join(f"<li>{escape(item)}</li>" for item in _shelf.items())
    stock = f"<ul>{rows}</ul>" if rows else "<p>The shelf is empty.</p>"
    return f'<h1>Pantry</h1>{stock}<a href="/new">Add an item</a>'


def new_item_page(problem=""):
    alert = f'<p role="alert">{escape(problem)}</p>' if problem else ""
    return (
        f'<h1>New item</h1>{alert}<form method="post" action="/new">'
        '<label>Name <input name="name"></label> <button>Put on the shelf</button></form>'
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = {"/": shelf_page, "/new": new_item_page}.get(self.path)
        self._send(200, page()) if page else self._send(404, "<h1>Not found</h1>")

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        try:
            _shelf.add(form.get("name", [""])[0])
        except ValueError as problem:
            return self._send(422, new_item_page(str(problem)))
        self.send_response(303)
        self.send_header("Location", "/")
        self.end_headers()

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Pantry</title><main>{body}</main>".encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
