/**
 * About 700 characters of what a coding agent writes.
 * @param {number} n
 * @returns {string}
 */
export function passage(n) {
  return `## Step ${n}

The total is rounded **once for each line**, so the errors add up over a large cart. Rounding the sum in \`total()\` fixes it, and the [tax rules](https://example.com/tax) allow that. Nothing else reads the rounded prices, so the change is safe to make now.

- Keep prices in whole cents until the very end
- Apply the discount to the *sum*, not to each line
- Add a test with three lines of 33 cents

\`\`\`ts
export function total(lines: Line[], discount: number): Cents {
  const prices = lines.map((line) => line.cents);
  return Math.round(sum(prices) * (1 - discount)); // once
}
\`\`\`

The tests pass again, and the invoice of order ${n} now matches the payment.

`;
}
