"""What photos say of themselves, inside and in sidecars: reading it, and adding labels."""
