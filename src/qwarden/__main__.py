from qwarden.cli import app

app(prog_name="qwarden")
