from rolljudge_cli.main import main

main()
