// Reports Vitest's results by way of its own JSON reporter. Vitest is made of ES modules, which cannot be
// wrapped as they load, and it refuses to load a reporter from some folders outside the project.
"use strict";
const { readFileSync } = require("fs");
const { join } = require("path");
const { VARIABLE, claim, failure } = require("./record.cjs");

function report(record, file) {
  const tests = file.assertionResults;
  const hasFailedTest = tests.some((test) => test.status === "failed");
  for (const test of tests) {
    const names = [...test.ancestorTitles.filter(Boolean), test.title];
    if (test.status === "failed") record.add(file.name, names, failure((test.failureMessages || [])[0]));
    else record.add(file.name, names, test.status === "passed" ? "passed" : "skipped");
  }
  if (file.status !== "failed") return;
  if (!tests.length) record.add(file.name, [], "error");
  else if (!hasFailedTest || file.message) record.add(file.name, ["(outside its tests)"], "failed");
}

function attach() {
  const args = process.argv.slice(2);
  const hasOwnFile = /--outputFile(?:[= ]|\.json)|--reporter[= ]json/.test(args.join(" "));
  if (hasOwnFile || ["bench", "list", "init"].includes(args[0])) return;
  const output = join(process.env[VARIABLE], `vitest-${process.pid}.json`);
  const record = claim();
  if (!record) return;

  const added = ["--reporter=json", `--outputFile.json=${output}`];
  if (!args.some((arg) => arg.startsWith("--reporter"))) added.unshift("--reporter=default");
  const dashes = process.argv.indexOf("--", 2);
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...added);

  process.on("exit", () => {
    try {
      for (const file of JSON.parse(readFileSync(output, "utf8")).testResults) report(record, file);
      record.finish();
    } catch (error) {
      // Vitest stopped before it wrote its report. The run counts as unfinished.
    }
  });
}

module.exports = { attach };
