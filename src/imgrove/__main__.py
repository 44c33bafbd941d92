from imgrove.cli import main

main()
