from citedrag.cli import main

main()
