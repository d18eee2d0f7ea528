"""A small conforming AdCP 3.1 seller to grade, with faults that can be switched on by name."""

from adcp_grade.demo.agent import Agent, in_background, serve

__all__ = ["Agent", "in_background", "serve"]
