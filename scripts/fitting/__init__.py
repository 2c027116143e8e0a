"""Fitting the time models' constants to the rows of `sunfleck calibrate`."""
