"""Thin commands. Heavy imports happen inside each one."""
