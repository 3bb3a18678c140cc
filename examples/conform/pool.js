// Isotonic regression on one feature, in JavaScript, for `monocheck conform --command`.
const lines = require("readline").createInterface({ input: process.stdin });

function fit({ x, y, w }) {
  const blocks = [];
  for (const value of [...new Set(x)].sort((a, b) => a - b)) blocks.push({ values: [value], sum: 0, mass: 0 });
  const blockOf = new Map(blocks.map((block) => [block.values[0], block]));
  x.forEach((value, row) => {
    blockOf.get(value).sum += y[row] * w[row];
    blockOf.get(value).mass += w[row];
  });
  const pooled = [];
  for (let block of blocks) {
    while (pooled.length && pooled.at(-1).sum / pooled.at(-1).mass >= block.sum / block.mass) {
      const last = pooled.pop();
      block = { values: last.values.concat(block.values), sum: last.sum + block.sum, mass: last.mass + block.mass };
    }
    pooled.push(block);
  }
  const means = new Map(pooled.flatMap((block) => block.values.map((value) => [value, block.sum / block.mass])));
  return x.map((value) => means.get(value));
}

lines.on("line", (line) => {
  const request = JSON.parse(line);
  const reply = request.w.includes(0) ? { refused: "weights must be positive" } : { result: fit(request) };
  console.log(JSON.stringify(reply));
});
