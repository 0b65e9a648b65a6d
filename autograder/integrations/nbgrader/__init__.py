"""All the code that knows nbgrader's classes, folders and gradebook."""
