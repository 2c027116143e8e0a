"""The Komorebi programming model on a software Blackhole card."""
