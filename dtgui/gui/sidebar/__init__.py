"""The column beside every page: filters, the label group and its categories."""
