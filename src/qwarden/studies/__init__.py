"""Studies: a grid of jobs from one TOML file, run on local cores or a cluster, and resumed where they stopped."""
