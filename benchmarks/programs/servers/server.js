// STEPS sets the work.
function rows(count) {
  return JSON.stringify(Array.from({ length: count }, (_, id) => ({ id, name: `row ${id}` }))).length;
}

require("node:http")
  .createServer((_, response) => response.end(String(rows(STEPS) > 0)))
  .listen(process.env.PORT, "127.0.0.1");
