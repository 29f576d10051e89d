"""`qwarden water`. The commands are listed here in the order of the help."""

from qwarden.cli.terminal import new_app
from qwarden.cli.water import audit, backtest, example, network_jobs, plan, renew, serve

app = new_app("From a break log to a forecast, a safe route and isolation advice.")
app.command()(plan.plan)
app.command()(backtest.backtest)
app.command()(audit.audit)
app.command()(serve.serve)
app.command()(example.example)
app.add_typer(network_jobs.app)
app.add_typer(renew.app)
