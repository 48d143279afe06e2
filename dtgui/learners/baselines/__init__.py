"""The methods that Distance Transfer is compared with."""
