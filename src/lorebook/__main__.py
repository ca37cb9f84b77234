from lorebook.cli.main import main

main()
