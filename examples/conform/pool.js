// Isotonic regression on one feature, in JavaScript, for `monocheck conform --command`.
const lines = require("readline").createInterface({ input: process.stdin });

// A block of no weight has no mean of its own, so it joins its neighbour.
function mustPool(left, right) {
  return left.mass === 0 || right.mass === 0 || left.sum / left.mass >= right.sum / right.mass;
}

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
    while (pooled.length && mustPool(pooled.at(-1), block)) {
      const last = pooled.pop();
      block = { values: last.values.concat(block.values), sum: last.sum + block.sum, mass: last.mass + block.mass };
    }
    pooled.push(block);
  }
  const means = new Map(pooled.flatMap((block) => block.values.map((value) => [value, block.sum / block.mass])));
  return x.map((value) => means.get(value));
}

lines.on("line", (line) => {
  console.log(JSON.stringify({ result: fit(JSON.parse(line)) }));
});
