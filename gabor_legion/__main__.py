"""`python -m gabor_legion` is the `gabor-legion` command."""

from gabor_legion.cli import main

if __name__ == "__main__":
    main(prog_name="gabor-legion")
