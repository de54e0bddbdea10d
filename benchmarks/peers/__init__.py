"""The benchmark's loop in other tools. Each `prepare(until)` returns a function that runs it."""
