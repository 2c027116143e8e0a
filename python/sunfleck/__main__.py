import sys

from sunfleck._cli import main

sys.exit(main())
