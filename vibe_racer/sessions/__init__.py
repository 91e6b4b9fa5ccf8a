"""Getting one answer from the model: its prompt, its budget, outages, and what it may change."""
