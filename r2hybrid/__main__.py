"""`python -m r2hybrid` is the command line."""

from r2hybrid.cli import main

if __name__ == "__main__":
    main()
