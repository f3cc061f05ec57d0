"""Drivers, intervals, regions and sizes, from one score test."""
