"""The names of the environment variables that say who is acting."""

OWNER_VARIABLE = "TASKFENCE_OWNER"
OVERRIDE_VARIABLE = "TASKFENCE_OVERRIDE"
