from benchproof.cli.main import main

main()
