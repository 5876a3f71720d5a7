from graphsite.cli import run

run()
