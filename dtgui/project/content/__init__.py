"""The images, texts and labels in the database."""
