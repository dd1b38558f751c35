"""Adapters for RL trainers. None of them imports its trainer."""
