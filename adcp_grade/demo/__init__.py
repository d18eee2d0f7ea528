"""A small conforming AdCP 3.1 seller to grade, with faults that can be switched on by name."""

from adcp_grade.demo.serving import in_background, serve
from adcp_grade.demo.state import Agent

__all__ = ["Agent", "in_background", "serve"]
