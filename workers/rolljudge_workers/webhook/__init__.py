"""Delivers webhooks, signed to the Standard Webhooks specification."""
