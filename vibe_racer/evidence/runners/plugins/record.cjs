// Writes the results of one run of a Node test runner, in the form that records.py reads.
"use strict";
const { openSync, writeSync } = require("fs");
const { join } = require("path");

const VARIABLE = "VIBE_RACER_RESULTS";
const NOT_LOADED =
  /^(?:\w*Error(?: \[\w+\])?: )?(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)|The requested module|.*\bis not a (?:function|constructor)$)/;
const stringify = JSON.stringify;

// A record, for the outermost runner only: the processes that its tests start do not get the variable.
function claim() {
  const folder = process.env[VARIABLE];
  if (!folder) return null;
  delete process.env[VARIABLE];
  const { PYTEST_ADDOPTS, VIBE_RACER_PYTEST_FALLBACK } = process.env;
  if (PYTEST_ADDOPTS) process.env.PYTEST_ADDOPTS = PYTEST_ADDOPTS.replace(VIBE_RACER_PYTEST_FALLBACK, "");
  let descriptor;
  try {
    descriptor = openSync(join(folder, `node-${process.pid}-${process.hrtime().join("-")}.jsonl`), "a");
  } catch (error) {
    return null;
  }
  function put(fields) {
    try {
      writeSync(descriptor, stringify(fields) + "\n");
    } catch (error) {
      // A test closed our descriptor. The run then counts as unfinished.
    }
  }
  // Titles need not be unique, and an old failure must not stand in for a new one of the same title.
  const seen = new Map();
  function add(file, titles, status) {
    const names = titles.map(String);
    const key = stringify([file, names]);
    seen.set(key, (seen.get(key) || 0) + 1);
    if (seen.get(key) > 1 && names.length) names.push(`${names.pop()} #${seen.get(key)}`);
    put({ file: file || "", names, status });
  }
  return {
    add,
    finish: () => put({ finished: true }),
    release: () => (process.env[VARIABLE] = folder),
  };
}

// CommonJS lets a missing export be imported, so that shows only when a test calls it.
function failure(error) {
  const message = String((error && error.message) || error).replace(/\x1b\[[\d;]*m/g, "");
  return NOT_LOADED.test(message.split("\n")[0].slice(0, 500)) ? "error" : "failed";
}

module.exports = { VARIABLE, claim, failure };
