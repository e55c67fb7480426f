#!/usr/bin/env python
from citedrag.cli import main

if __name__ == "__main__":
    main()
