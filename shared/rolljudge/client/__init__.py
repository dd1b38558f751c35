"""Clients of the native API. Import them from `rolljudge`."""
