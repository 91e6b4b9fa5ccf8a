"""A scripted model for the real `claude` binary: behind `demo`, the checks' sandbox and the tests."""
