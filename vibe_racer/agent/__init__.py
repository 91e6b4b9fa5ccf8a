"""Running the `claude` binary: one guarded session, or commands under the same sandbox."""
