"""What people read: the tables, the learners' feedback and the class report."""
