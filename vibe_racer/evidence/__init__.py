"""What the checks show: results by test, the comparison with the baseline, and the proof of a change."""
