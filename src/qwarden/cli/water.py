"""`qwarden water`: from a break log to a forecast, a route and isolation advice."""

from qwarden.cli.terminal import new_app

app = new_app("From a break log to a forecast, a safe route and isolation advice.")
