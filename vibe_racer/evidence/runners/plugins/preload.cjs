// Attaches vibe-racer's reporters to Jest, Mocha, Vitest and node:test, if this process turns out to be one.
// Every Node process that a check starts loads this file.
"use strict";
const Module = require("module");
const { realpathSync } = require("fs");
const { relative } = require("path");

function mainScript() {
  try {
    return realpathSync(process.argv[1]);
  } catch (error) {
    return "";
  }
}

function watchImports() {
  const load = Module._load;
  Module._load = function (request) {
    if (request === "node:test") require("./node_test.cjs").attach();
    const exported = load.apply(this, arguments);
    if (request === "@jest/test-result") return require("./jest.cjs").wrap(exported);
    if (/(?:^|\/)mocha(?:\.c?js)?$/.test(request) && typeof exported === "function") {
      require("./mocha.cjs").attach(exported);
    }
    return exported;
  };
}

if (process.env.VIBE_RACER_RESULTS && require("worker_threads").isMainThread) {
  const script = mainScript();
  const own = relative(process.cwd(), script);
  if (/\/node_modules\/vitest\/(?:vitest\.mjs|dist\/cli\.js)$/.test(script)) require("./vitest.cjs").attach();
  // `import "node:test"` passes no hook of ours, so a file that is run directly goes by its name.
  const isTestFile = script && /test|spec/.test(own) && !own.includes("node_modules");
  if (process.env.NODE_TEST_CONTEXT || isTestFile) require("./node_test.cjs").attach();
  watchImports();
}
