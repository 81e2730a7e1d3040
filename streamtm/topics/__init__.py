"""What people read: assignments, snapshots and events."""
