"""What `status` and `doctor` say of a project file that is missing."""

from taskfence.core import layout

SPARE_IN_FORCE = f"{layout.PROJECT_FILE} is missing, so this clone's last copy of it is in force."
