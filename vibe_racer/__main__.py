from vibe_racer.cli.main import main

main()
