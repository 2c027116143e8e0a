"""What the generators in the folder above use to read the C++ sources."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
