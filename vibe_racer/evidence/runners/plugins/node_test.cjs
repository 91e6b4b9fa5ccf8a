// Reports node:test's results from inside the process that runs one test file. A --test-reporter option
// would make Node refuse every command that names a reporter of its own without a destination.
"use strict";
const { createHook } = require("async_hooks");
const { claim, failure } = require("./record.cjs");

let isAttached = false;
let record = null;
let hasFailed = false;

function add(names, status) {
  hasFailed = hasFailed || status === "failed" || status === "error";
  record.add(process.argv[1], names, status);
}

function listen(events) {
  const path = [];
  events.on("test:start", (test) => path.splice(test.nesting, path.length, test.name));
  const report = (passed) => (test) => {
    const names = [...path.slice(0, test.nesting), test.name];
    const { type, error } = test.details || {};
    const isSkipped = test.skip || test.todo || test.expectFailure;
    if (isSkipped) add(names, "skipped");
    else if (passed && type !== "suite") add(names, "passed");
    else if (!passed && !(type === "suite" && error.failureType === "subtestsFailed")) {
      add(names, failure(error.cause || error));
    }
  };
  events.on("test:pass", report(true));
  events.on("test:fail", report(false));
}

function attach() {
  // The parent of `node --test` only starts a process for each file.
  const isParent = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
  if (isAttached || (isParent && !process.execArgv.some((flag) => /isolation=none/.test(flag)))) return;
  isAttached = true;
  if (process.env.NODE_TEST_CONTEXT) record = claim();

  // Each test is an async resource. The first is the root, whose stream of events exists by the second.
  let root = null;
  let isListening = false;
  const hook = createHook({
    init(id, type, trigger, resource) {
      if (type !== "Test") return;
      root = root || resource;
      if (root === resource || !root.reporter) return;
      hook.disable();
      record = record || claim();
      isListening = Boolean(record);
      if (record) listen(root.reporter);
    },
  }).enable();

  process.on("exit", (code) => {
    if (!record) return;
    // A file with no test in it is one test to Node. So is a file that fails outside its tests.
    if (!isListening) add([], code ? "error" : "passed");
    else if (code && !hasFailed) add(["(outside its tests)"], "failed");
    const tests = (isListening && root.subtests) || [];
    if (tests.every((test) => test.endTime)) record.finish();
  });
}

module.exports = { attach };
