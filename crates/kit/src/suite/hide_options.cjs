// Loaded into each Node.js process of a check. Tests that run in Jest's own process would see our options in
// `process.argv`, so they are taken out once Jest has read them, which it does as it starts.
const at = process.argv.findIndex((word) => /^--outputFile=.*\/report$/.test(word));
if (at > 0 && /[\\/]jest(\.js)?$/.test(process.argv[1])) {
  const first = process.argv[at - 2] === "--bail=0" ? at - 2 : at - 1;
  setImmediate(() => process.argv.splice(first, at + 1 - first));
}
