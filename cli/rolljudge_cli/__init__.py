"""The `rolljudge` command."""
