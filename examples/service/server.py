"""A small server on an SQLite database: server.py DATABASE PORT."""

import json
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("pragma synchronous = off")


class Items(BaseHTTPRequestHandler):
    def do_GET(self):
        rows = database.execute("select name from items order by name limit 50")
        self.answer(200, [name for (name,) in rows])

    def do_POST(self):
        name = self.rfile.read(int(self.headers["Content-Length"])).decode()
        database.execute("insert into items values (?)", (name,))
        self.answer(201, name)

    def answer(self, status, value):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


HTTPServer(("127.0.0.1", int(sys.argv[2])), Items).serve_forever()
