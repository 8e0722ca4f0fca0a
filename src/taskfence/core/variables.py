"""The names of the environment variables that say who is acting, and where."""

OWNER_VARIABLE = "TASKFENCE_OWNER"
OVERRIDE_VARIABLE = "TASKFENCE_OVERRIDE"
SLOT_VARIABLE = "TASKFENCE_SLOT"
TASK_VARIABLE = "TASKFENCE_TASK"
