"""The engine: clocks, the event loop and the ODE solvers. It knows no particular block.

This layer is internal. Programs reach it through `Diagram.run` and `Diagram.start`.
"""
