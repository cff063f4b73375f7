from gazeflow.cli import main

main(prog_name="gazeflow")
