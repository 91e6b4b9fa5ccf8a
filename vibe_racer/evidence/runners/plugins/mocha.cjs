// Reports Mocha's results by listening to its runner, beside whatever reporter the project uses.
"use strict";
const { claim, failure } = require("./record.cjs");

const attached = new WeakSet();

function listen(runner, record) {
  let hasFailed = false;
  const add = (test, status) => record.add(test.file || (test.parent || {}).file, test.titlePath(), status);
  runner.on("pass", (test) => add(test, "passed"));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (test, error) => {
    hasFailed = true;
    // A hook that fails keeps the rest of its suite from running, so it stands for the suite.
    const isHook = test.type === "hook" && test.parent && typeof test.parent.titlePath === "function";
    if (isHook) record.add(test.file || test.parent.file, test.parent.titlePath(), failure(error));
    else add(test, failure(error));
  });
  runner.on("end", () => {
    if (!(hasFailed && runner.suite.bail())) record.finish();
    record.release();
  });
}

function attach(Mocha) {
  if (!Mocha.Runner || attached.has(Mocha)) return;
  attached.add(Mocha);
  const { run, loadFilesAsync } = Mocha.prototype;

  Mocha.prototype.run = function () {
    const record = claim();
    const runner = run.apply(this, arguments);
    if (record) listen(runner, record);
    return runner;
  };

  // One file that cannot be loaded stops Mocha before any test.
  if (!loadFilesAsync) return;
  Mocha.prototype.loadFilesAsync = function () {
    let loading = "";
    this.suite.on("pre-require", (context, file) => (loading = file));
    return loadFilesAsync.apply(this, arguments).catch((error) => {
      const record = claim();
      if (record) record.add(loading, [], "error");
      throw error;
    });
  };
}

module.exports = { attach };
