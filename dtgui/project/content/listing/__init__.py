"""Reading images for a list: filters, orders and counts."""
