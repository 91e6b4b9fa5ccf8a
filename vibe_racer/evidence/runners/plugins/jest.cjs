// Reports Jest's results as its scheduler adds them up. A --reporters option would displace the project's
// own reporters, and would not reach a Jest that react-scripts or another wrapper starts.
"use strict";
const { claim, failure } = require("./record.cjs");

const wrappers = new WeakMap();
const runs = [];
let record = null;

function statusOf(test) {
  if (test.status === "failed") return failure((test.failureMessages || [])[0]);
  return test.status === "passed" && !test.failing ? "passed" : "skipped";
}

function report(file) {
  const tests = file.testResults || [];
  for (const test of tests) record.add(file.testFilePath, [...test.ancestorTitles, test.title], statusOf(test));
  if (file.testExecError && tests.length) record.add(file.testFilePath, ["(outside its tests)"], "failed");
  if (file.testExecError && !tests.length) record.add(file.testFilePath, [], "error");
}

function begin() {
  record = claim();
  if (!record) return;
  process.on("exit", () => {
    if (runs.every((run) => run.testResults.length >= run.numTotalTestSuites)) record.finish();
  });
}

function wrap(exported) {
  if (!exported.addResult || !exported.makeEmptyAggregatedTestResult) return exported;
  if (!wrappers.has(exported)) {
    const wrapper = Object.defineProperty({ ...exported }, "__esModule", { value: true });
    // Called before any worker starts.
    wrapper.makeEmptyAggregatedTestResult = function () {
      if (!record) begin();
      runs.push(exported.makeEmptyAggregatedTestResult());
      return runs[runs.length - 1];
    };
    wrapper.addResult = function (run, file) {
      if (record) report(file);
      return exported.addResult(run, file);
    };
    wrappers.set(exported, wrapper);
  }
  return wrappers.get(exported);
}

module.exports = { wrap };
