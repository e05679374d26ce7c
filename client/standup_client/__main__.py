import sys

from standup_client.cli import main

sys.exit(main())
