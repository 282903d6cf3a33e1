"""`python -m lm_builder`, which is also how `torchrun -m` starts the program."""

from lm_builder.cli.app import main

if __name__ == "__main__":
    main()
