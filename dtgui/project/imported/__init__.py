"""What the sources say, and how a project's content follows from that and the user's edits."""
