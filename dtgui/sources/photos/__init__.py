"""The captions and keywords that photos carry inside them."""
