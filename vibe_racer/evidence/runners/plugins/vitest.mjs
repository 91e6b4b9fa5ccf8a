// A Vitest reporter. Vitest calls onFinished up to version 3, and onTestRunEnd from version 3 on.
import records from "./record.cjs";

function ownFailure(task) {
  const errors = task.result?.errors ?? [];
  return errors.length ? records.failure(errors[0]) : null;
}

function statusOf(test) {
  const state = test.result?.state;
  if (state === "fail") return ownFailure(test) ?? "failed";
  return state === "pass" && !test.fails ? "passed" : "skipped";
}

export default class Reporter {
  onInit() {
    this.record = records.claim();
  }

  onTestRunEnd(modules, errors, reason) {
    this.isInterrupted = reason === "interrupted";
    this.onFinished(
      modules.map((module) => module.task),
      errors,
    );
  }

  onFinished(files = [], errors = []) {
    if (!this.record) return;
    for (const file of files) {
      if (ownFailure(file) && !file.tasks.length) this.record.add(file.filepath, [], "error");
      else this.addSuite(file.filepath, file, [], null);
    }
    if (errors.length) this.record.add("", ["(an error outside the tests)"], "failed");
    if (!this.isInterrupted) this.record.finish();
    this.record = null;
  }

  // Vitest calls the tests of a suite skipped when its hook has failed.
  addSuite(file, suite, names, inherited) {
    const failure = ownFailure(suite);
    if (failure) this.record.add(file, [...names, "(outside its tests)"], failure);
    for (const task of suite.tasks) {
      const path = [...names, task.name];
      const wasKeptFromRunning = (failure ?? inherited) && statusOf(task) === "skipped";
      if (task.tasks) this.addSuite(file, task, path, failure ?? inherited);
      else if (!wasKeptFromRunning) this.record.add(file, path, statusOf(task));
    }
  }
}
