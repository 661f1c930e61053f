// What node runs: JSON, regular expressions and sorting, with the garbage that they make.
const depth = (n) => (n < 2 ? n : depth(n - 1) + depth(n - 2));

while (process.cpuUsage().user < 2e6) {
  const rows = Array.from({ length: 5000 }, (_, n) => ({
    n: depth(n % 12),
    text: `profile ${n}`.replace(/[aeiou]/g, ""),
  }));
  JSON.parse(JSON.stringify(rows)).sort((a, b) => a.text.localeCompare(b.text));
}
