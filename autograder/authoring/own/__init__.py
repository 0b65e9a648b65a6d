"""An instructor's own exercises and lesson text, from the files in a course's own/ folder."""
