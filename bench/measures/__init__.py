"""Each module here is a measure, named as its file.

Its docstring states the method, and its `rows(session)` yields the table's rows. It may set `RUNS`, its own default
for --runs.
"""
