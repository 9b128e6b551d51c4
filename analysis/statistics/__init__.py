"""The tests and models, on plain arrays. Each returns a dict of figures, described in docs/statistics.md.

A figure that the data leave undefined is None, and the dict then has a `reason` in words.
"""
