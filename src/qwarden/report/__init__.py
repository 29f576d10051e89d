"""Results in, figures and self-contained HTML pages out."""
