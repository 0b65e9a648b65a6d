"""Making a course folder, and keeping it in step with its edits and with upgrades."""
