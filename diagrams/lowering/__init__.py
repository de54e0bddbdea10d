"""Turns a diagram into a plan for the engine. This package is internal.

In order: `netlist` flattens it, `widths` and `timing` infer what was left unsaid, `ordering` sorts
the outputs, `groups` finds the linear parts, `memory` lays out the arrays, `binding` makes a call
of each kernel, and `plan` assembles those into the event loop.
"""
