import sys

from chinchilla_xl.cli.main import main

sys.exit(main())
