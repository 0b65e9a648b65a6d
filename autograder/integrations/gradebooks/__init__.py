"""What filling in any system's gradebook comes to: a column, a row and a score."""
