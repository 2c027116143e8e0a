"""Which of Komorebi's releases is followed, where they disagree."""

from _sunfleck_native import _blackhole

is_later = _blackhole.follows_later_release
"""Whether SUNFLECK_KOMOREBI is 0.6."""
