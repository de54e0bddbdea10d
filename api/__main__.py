from shakeloop.cli import main

main()
