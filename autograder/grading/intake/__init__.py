"""Reading whatever the instructor was given: a download's files, their senders, and a roster."""
