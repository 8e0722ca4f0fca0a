import os
from pathlib import Path

# Where `make test-clients` installs the clients.
PREFIX = Path(__file__).parents[2] / os.environ.get("CLIENTS_PREFIX", ".clients")
