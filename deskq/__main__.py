from deskq.cli import main

main()
