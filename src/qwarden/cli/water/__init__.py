"""The water commands."""
