"""What several commands do to a task: claiming, checking, delivering, finding its work."""
