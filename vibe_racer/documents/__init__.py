"""Pure reading and editing of a task's Markdown. An edit changes no byte that it need not."""
