"""Rewards that a training run can trust."""
