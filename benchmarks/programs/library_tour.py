"""Uses copies of four modules of the standard library, which lie beside it."""

import own_difflib as difflib
import own_fnmatch as fnmatch
import own_textwrap as textwrap
import own_tomllib as tomllib

TABLE = '[server.n{0}]\nname = "host {0}"\nports = [80, 443, {0}]\nload = 0.{0}\nup = true\n\n'
document = "".join(TABLE.format(n) for n in range(700))
servers = tomllib.loads(document)["server"]
names = [name for name in servers if fnmatch.fnmatchcase(name, "n*[0-7]?")]
lines = textwrap.wrap(" ".join(server["name"] for server in servers.values()) * 8, 60)
changes = list(difflib.unified_diff(lines, [line.replace("77", "seven") for line in lines]))
print(len(names), len(changes))
