"""Running a script under the checker, and judging what it leaves in its journal."""
