"""A learner's process that starts from nothing, on macOS and Windows. `launcher` starts it."""

import os

from autograder.sandbox.channel import Channel

if __name__ == "__main__":
    channel = Channel(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library may print as it loads
    from autograder.sandbox import child

    child.serve(channel)
