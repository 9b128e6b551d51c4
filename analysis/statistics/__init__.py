"""The tests and models, on plain arrays. Each returns a dict of figures, described in docs/statistics.md.

A figure that the data leave undefined is None, and the dict then has a `reason` in words.
"""

# All pairs of this many groups are 1,225 tests.
MAX_GROUPS = 50
