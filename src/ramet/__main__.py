from ramet.ui.cli import main

main()
