"""Drives the real pipeline and SDKs through seeded schedules of faults, in one process and on a virtual clock."""
