"""Fit the rule that weighs the evidence for joining two classes."""
