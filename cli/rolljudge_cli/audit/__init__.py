"""Measures whether a judge is fit to train against."""
