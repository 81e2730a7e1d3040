from streamtm.cli import main

main()
