"""What runs inside the sandbox: standard library only, for Python 3.9 and later.

`boot` receives these modules. `server` forks a `tester` and a `candidate` for each round and holds them to
their limits with `watch`. The two talk over a `bridge`.
"""
