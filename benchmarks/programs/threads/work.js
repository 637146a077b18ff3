// Counts words. STEPS sets the work.
const seen = new Map();
let seed = 1;
for (let n = 0; n < STEPS; n++) {
  seed = (seed * 16807) % 2147483647;
  const word = "w" + (seed % 5000);
  seen.set(word, (seen.get(word) ?? 0) + 1);
}
console.log(seen.size);
