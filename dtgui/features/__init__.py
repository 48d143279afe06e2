"""Keeps the documented path `dtgui.features.dinov2_weights`. See `dtgui.encoders`."""
