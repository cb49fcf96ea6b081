"""`python -m navfit`."""

from navfit_core.__main__ import main

if __name__ == "__main__":
    main()
