"""What a session may do: the decision on each tool call, the sandbox policy and the audit log."""
