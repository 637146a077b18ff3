"""Make the database that the server starts with."""

import sqlite3
import sys
from contextlib import closing

with closing(sqlite3.connect(sys.argv[1])) as database, database:
    database.execute("create table items (name text)")
    database.executemany("insert into items values (?)", [(f"item {n}",) for n in range(2000)])
