from socgym.gym.cli import main

main()
