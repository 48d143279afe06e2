"""Learn a distance between pictures from the words that come with them."""
