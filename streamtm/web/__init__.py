"""The live page and the saved report. They know only snapshots and events."""
