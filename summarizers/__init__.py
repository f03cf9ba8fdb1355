"""Transcript in, findings and usage out."""
