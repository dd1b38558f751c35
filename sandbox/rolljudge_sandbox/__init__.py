"""Runs submitted code in isolation."""
