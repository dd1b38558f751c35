"""The work of `rolljudge score`: rows in, steps out, in order."""
