// What is added to a harness's modules. No line moves, so stack traces stay true.
"use strict";

const OURS = 'globalThis[Symbol.for("benchproof")]?.()';
const NEW_TASK = "new Task(benchmarkInstance, benchmark.name, benchmarkFn)";
const EDITS = [
  [
    /\/tinybench\/dist\/index\.m?js$/,
    (text, url) => `${text}\nimport * as $own from ${JSON.stringify(url)};${OURS}.tinybench($own);`,
  ],
  [
    /\/mitata\/src\/lib\.mjs$/,
    (text) => `${text}\n({ measure, fn, iter } = ${OURS}.mitata({ measure, fn, iter }));`,
  ],
  [
    /\/mitata\/src\/main\.mjs$/,
    (text) => `${text}\n${OURS}.mitataNames(B, () => COLLECTIONS); run = ${OURS}.mitataRun(run);`,
  ],
  // Only vitest knows the `describe` around a benchmark.
  [/\/vitest\/dist\//, (text) => text.replace(NEW_TASK, `${OURS}.placed(${NEW_TASK}, benchmark)`)],
];

exports.adapted = (url, loaded) => {
  const edit = loaded.format === "module" && EDITS.find(([place]) => place.test(url))?.[1];
  return edit ? { ...loaded, source: edit(Buffer.from(loaded.source).toString(), url) } : loaded;
};
